# yaml-language-server: $schema=../experiment.schema.json
# One packet to each of 120 positions, at the SNR that the source's level and the sea's noise give there.
title: Where a QPSK link works
channel: coverage/shelf
modem: {modulation: qpsk, training: 1000, symbols: 3000}
snr_db: budget
estimators: [IPNLMS, DSKF, direct-RLS, oracle]
