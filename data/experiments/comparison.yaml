# yaml-language-server: $schema=../experiment.schema.json
title: Every scenario under four kinds of noise
snr_db: 20
estimators: [LMS, MCC, PMCC, RKRSL, PRKRSL, VFF-PRKRSL, CR-RMEE, RSKF, DSKF]
sweep:
  channel: all
  noise: [stable, cauchy, laplace, k]
