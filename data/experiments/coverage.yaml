# yaml-language-server: $schema=../experiment.schema.json
# One packet to each of 120 positions, at the SNR that the source's level and the sea's noise give there.
title: Where a QPSK link works
channel: coverage/shelf
modem: {modulation: qpsk, training: 1000, symbols: 3000}
snr_db: budget
tuning_trials: 4
estimators:
  - {name: IPNLMS, tune: {step: [0.1, 0.25, 0.5]}}
  - DSKF
  - {name: direct-RLS, feedback: 200, tune: {forgetting: [0.998, 0.9995, 1]}}
  - oracle
