"""What named algorithms are composed of. `kernels/recursion/` holds their arithmetic."""

import math
from typing import NamedTuple

from estimators.errors import InputError
from estimators.kernels.recursion import state


class Component(NamedTuple):
    """Fields of `state.SETTINGS`, and flops per complex sample as multiples of L², L and 1.

    A division, square root or exponential counts as one flop.
    """

    settings: dict[str, float]
    flops: tuple[int, int, int]


def gradient(step: float) -> Component:
    """w += μ u e*"""
    return Component({"step": step}, (0, 16, 2))


def normalised(regularisation: float) -> Component:
    """Divides a gradient step by uᴴG u + δ."""
    return Component({"normalised": True, "regularisation": regularisation}, (0, 4, 2))


def recursive(regularisation: float) -> Component:
    """k = φ P u/(ρ + φ uᴴP u);  P = (P − k uᴴP)/ρ;  w += k e*;  P(0) = I/δ"""
    return Component({"recursive": True, "regularisation": regularisation, "ceiling": 1e4}, (12, 26, 10))


def fixed_forgetting(forgetting: float) -> Component:
    """ρ is constant."""
    return Component({"forgetting_min": forgetting, "forgetting_max": forgetting}, (0, 0, 0))


def variable_forgetting(smallest: float, largest: float, error_sensitivity: float) -> Component:
    """ρ = ρmin + (ρmax − ρmin) exp(−ξ|e|²)"""
    if smallest > largest:
        raise InputError(f"forgetting_min ({smallest}) is above forgetting_max ({largest}); set both")
    settings = {"forgetting_min": smallest, "forgetting_max": largest, "error_sensitivity": error_sensitivity}
    return Component(settings, (0, 0, 5))


def correntropy(kernel_width: float) -> Component:
    """φ = κ = exp(−|e|²/2σ²)"""
    return Component({"error_weight": state.CORRENTROPY, "kernel_decay": 0.5 / kernel_width**2}, (0, 0, 6))


def risk_sensitive(kernel_width: float, risk_sensitivity: float) -> Component:
    """φ = exp(λ(1 − κ)) κ"""
    return Component(correntropy(kernel_width).settings | {"risk_sensitivity": risk_sensitivity}, (0, 0, 10))


def error_density(kernel_width: float) -> Component:
    """φ = K(e) = κ/(√(2π) σ)"""
    height = 1 / (math.sqrt(2 * math.pi) * kernel_width)
    return Component(correntropy(kernel_width).settings | {"kernel_height": height}, (0, 0, 7))


def error_entropy(kernel_width: float, window: int) -> Component:
    """φ = Σ ρ^(k/2) K(e − e(n − k)) over k = 1 … W − 1"""
    settings = error_density(kernel_width).settings | {"error_weight": state.ERROR_ENTROPY, "window": window}
    return Component(settings, (0, 0, 9 * (window - 1) + 2))


def proportionate(total_gain: float, proportionality: float, sharpness: float | None) -> Component:
    """gᵢ = γ(1 − α)/2L + γ(1 + α) fᵢ/(2Σf + ε), with fᵢ = 1 − exp(−β|wᵢ|), or |wᵢ| if β is None"""
    settings = {
        "total_gain": total_gain,
        "proportionality": proportionality,
        "gain_sharpness": sharpness or 0,
        # Gains above 1 overshoot when P is large, so P gets less room than `recursive` gives it.
        "ceiling": 32.0,
    }
    return Component(settings, (0, 12 if sharpness else 9, 4))


def zero_attraction(weight: float, sharpness: float) -> Component:
    """w −= μ γ z after a gradient step, with zᵢ = β (wᵢ/|wᵢ|) max(1 − β|wᵢ|, 0)"""
    return Component(
        {"penalty": state.L0, "penalty_weight": weight, "penalty_sharpness": sharpness}, (0, 13, 1)
    )


def sparsity_pull(
    scale: float, penalty: str, weight: float | str, sharpness: float, bound: float | None
) -> Component:
    """w −= c (1 − ρ) γ P z after a recursive step, with z as above (l0) or zᵢ = wᵢ/|wᵢ| (l1)"""
    if (weight == "auto") != (bound is not None):
        raise InputError(
            "penalty_weight 'auto' and penalty_bound go together: give both or neither. "
            "The bound is how many taps you expect to be non-zero (l0), or the sum of their magnitudes (l1)"
        )
    kind = {"l0": state.L0, "l1": state.L1}[penalty]
    settings = {"penalty": kind, "penalty_scale": scale, "penalty_sharpness": sharpness}
    if isinstance(weight, str):
        return Component(settings | {"automatic": True, "penalty_bound": bound or 0}, (8, 73, 15))
    return (
        Component(settings | {"penalty_weight": weight}, (8, 32, 8)) if weight else Component({}, (0, 0, 0))
    )
