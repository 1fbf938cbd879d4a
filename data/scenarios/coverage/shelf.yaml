# yaml-language-server: $schema=../../scenario.schema.json
title: A summer shelf sea, from a vehicle to four hydrophones
frequency_hz: 24000
water:
  depth_m: 70
  sound_speed_m_s: [[0, 1510], [15, 1508], [35, 1492], [70, 1490]]
seabed: silt
source: {depth_m: 45, level_db: 160}
receiver:
  depth_m: {first: 4, last: 60, count: 8}
  range_m: {first: 300, last: 4500, count: 15}
  array_m: [0, 0.5, 1, 1.5]
ambient: {level_db_hz: 45}
taps: {bandwidth_hz: 4000}
motion: {duration_s: 1.5, source_velocity_m_s: 1}
