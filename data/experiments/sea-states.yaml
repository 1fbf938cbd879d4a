# yaml-language-server: $schema=../experiment.schema.json
title: Tracking under a moving sea surface
noise: stable
snr_db: 20
trials: 50
estimators: [LMS, MCC, PMCC, RKRSL, PRKRSL, VFF-PRKRSL, CR-RMEE, RSKF, DSKF]
sweep:
  channel: [sea-states/calm, sea-states/smooth, sea-states/slight]
