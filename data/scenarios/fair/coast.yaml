# yaml-language-server: $schema=../../scenario.schema.json
title: A coast, still
frequency_hz: 14000
water: {depth_m: 35, sound_speed_m_s: 1500}
seabed: sand
source: {depth_m: 12}
receiver: {depth_m: 22, range_m: 900}
taps: {bandwidth_hz: 4000}
