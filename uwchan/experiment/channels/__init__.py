"""The channels that trials run on: as an experiment names them, and as their files hold them."""
