"""From a scenario to the sound on its links, by rays or modes. The only importer of arlpy and pelagic."""
