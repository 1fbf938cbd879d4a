"""The largest input that is accepted. Past any of these, a user gets a quick refusal that names it."""

# Scenarios
MAX_LINKS = 100_000
MAX_MEMBERS = 10_000
MAX_TAPS = 65_536
MAX_BEAMS = 2_000_000
MAX_TABLE_BYTES = 100_000_000
MAX_LINE_LENGTH = 100_000
MAX_PROFILE_VALUES = 20_000_000
MAX_RANGE_M = 1_000_000
MAX_DEPTH_M = 11_500
MAX_FREQUENCY_HZ = 2_000_000

# From fresh water at freezing to the bottom of the deepest trench, with a margin.
WATER_SPEED_M_S = (1350.0, 1700.0)

# Files that users bring

# Tracing

# Modes

# Channels

# Replay, exports and recordings

# Experiments

# Studies and archives
