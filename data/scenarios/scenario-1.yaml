# yaml-language-server: $schema=../scenario.schema.json
title: Scenario I, short range
frequency_hz: 21000
water: {depth_m: 10, sound_speed_m_s: 1548.52, absorption: thorp}
seabed: {sound_speed_m_s: 1550, density_kg_m3: 1500, attenuation_db_wavelength: 0.5}
source: {depth_m: 2, angles_deg: [-3, 3]}
receiver: {depth_m: 2, range_m: 1000}
engine: rays
beams: {count: 4000, step_m: 10}
taps: {spacing: fit, count: 64}
