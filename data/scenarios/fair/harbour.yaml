# yaml-language-server: $schema=../../scenario.schema.json
title: A harbour, still
frequency_hz: 24000
water: {depth_m: 12, sound_speed_m_s: 1500}
seabed: silt
source: {depth_m: 4}
receiver: {depth_m: 7, range_m: 300}
taps: {bandwidth_hz: 4000}
