# yaml-language-server: $schema=../scenario.schema.json
title: Scenario II, long range
frequency_hz: 21000
water: {depth_m: 10, sound_speed_m_s: 1548.52, absorption: thorp}
seabed: {sound_speed_m_s: 1550, density_kg_m3: 1500, attenuation_db_wavelength: 0.5}
# The paper's fan is [-10, 10], but at this range the seabed has absorbed every ray beyond 2°. These are the rays
# of uwchan 0.1, to the digit, because Bellhop's single-precision delays change with the last one.
source: {depth_m: 2, angles_deg: [-1.9977087211800075, 1.9977087211800093]}
receiver: {depth_m: 2, range_m: 10000}
engine: rays
beams: {count: 1396, step_m: 10}
taps: {spacing: fit, count: 64}
