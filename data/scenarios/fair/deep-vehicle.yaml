# yaml-language-server: $schema=../../scenario.schema.json
title: Deep water, from a vehicle
frequency_hz: 12000
water: {depth_m: 180, sound_speed_m_s: 1500}
seabed: sand
source: {depth_m: 50}
receiver: {depth_m: 120, range_m: 3200}
taps: {bandwidth_hz: 8000}
motion: {duration_s: 12, receiver_velocity_m_s: 1.2}
