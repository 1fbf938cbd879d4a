# yaml-language-server: $schema=../../scenario.schema.json
title: A shelf sea, still
frequency_hz: 10000
water: {depth_m: 90, sound_speed_m_s: 1500}
seabed: sand
source: {depth_m: 25}
receiver: {depth_m: 60, range_m: 1800}
taps: {bandwidth_hz: 4000}
