"""RSKF in plain NumPy, as docs/rskf.md states it: a full complex P, whole histories, and nothing deferred."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Site:
    u: np.ndarray
    target: complex = 0j
    live: bool = True
    precision: float = 0.0
    shift: complex = 0j


class Mixture:
    def __init__(self, rungs, odds, values, is_complex):
        self.rungs, self.prior = np.array(rungs), np.array(odds) / np.sum(odds)
        self.shares, self.likelihoods = self.prior, np.ones((values, len(rungs)))
        self.half_parts = 1 if is_complex else 0.5

    def weigh(self, row, anchor, power, spread, tail):
        variances = anchor * self.rungs + 1.001 * spread
        variances[-1] += tail
        self.likelihoods[row] = (
            np.exp(-power / variances) * (anchor + spread) / variances
        ) ** self.half_parts
        posterior = self.likelihoods[row] * self.shares
        weight = np.average(1 / variances, weights=posterior)
        scatter = np.average((1 / variances - weight) ** 2, weights=posterior)
        return weight, max(weight - power * scatter, 0.5 * weight)

    def fit(self, kept, prior_count):
        posteriors = self.likelihoods * self.shares
        counts = (posteriors / posteriors.sum(axis=1, keepdims=True)).sum(axis=0)
        counts += kept * self.shares + prior_count * self.prior
        self.shares = counts / counts.sum()


class Reference:
    def __init__(self, length, is_complex):
        self.length, self.is_complex, self.settling = length, is_complex, 4 * length + 64
        self.w = np.zeros(length, complex)
        self.line, self.received, self.samples = np.zeros(length + 1, complex), [0j], []
        self.taps = [Site(row) for row in np.eye(length)]
        self.noise = Mixture(4.0 ** np.arange(8), np.ones(8), 1, is_complex)
        self.noise.shares = 0.5 ** np.arange(1, 9) * 256 / 255
        rungs = 4.0 ** np.arange(-14, 1)
        self.sparsity = Mixture([0, *rungs], [15 / 4, *np.minimum(1, 4 / length / rungs)], length, is_complex)
        self.guesses, self.block, self.freedom, self.openings = [], [], length, 0
        self.colour = self.last_error = self.tap_energy = self.misfit = self.run = self.next_tap = 0
        self.rate = self.deficit = self.last_correlation = self.scatter = self.paused = self.recorded = 0

    def step(self, x, d):
        """Take one sample, and return its a-priori error."""
        if x == 0 and not self.line[:-1].any():
            self.paused += 1
            if self.openings and self.paused <= self.settling and self.is_settling():
                if d != 0:
                    self.follow_level(self.level, abs(d) ** 2, 0)
                self.revisit()
                for _ in range(3 if len(self.samples) <= 2 * self.length else 1):
                    self.refit_tap()
            return d
        if self.openings and (i := self.recorded) < self.length:
            self.P[i, i] = variance = (self.tap_energy / 4 + self.hidden()) / self.length
            self.taps[i].precision = (1 - 1e-9) / variance
        self.paused, self.recorded = 0, self.recorded + 1
        self.line = np.r_[x, self.line[:-1]]
        error = d - np.vdot(self.w, self.line[:-1])
        colour = self.colour if abs(self.colour) > 0.2 else 0
        target = np.conj(d - colour * self.received[-1])
        self.received.append(d)
        live = len(self.received) < 5 or any(self.received[-4:])
        self.samples.append(Site(self.line[:-1] - colour * self.line[1:], target, live))
        if self.openings:
            self.learn(error)
        elif d != 0 and self.line[:-1].any():
            self.guesses.append([abs(d) ** 2, np.linalg.norm(self.line[:-1]) ** 2 / self.reached()])
            if len(self.guesses) == 8:
                self.level, self.energy = np.exp(np.log(self.guesses).mean(axis=0)) * [1, self.reached()]
                self.open(8, self.hidden() / self.length, 1 - 1e-9)
        return error

    def reached(self):
        return min(self.recorded, self.length)

    def hidden(self):
        return self.level / 4 * self.reached() / self.energy

    def is_settling(self):
        return len(self.samples) <= self.settling and not self.is_drifting

    def open(self, age, variance, prior_share):
        self.P = variance * np.eye(self.length, dtype=complex)
        self.samples = self.samples[-age:]
        for site in self.samples + self.taps:
            site.precision, site.shift = 0.0, 0j
        for tap in self.taps:
            tap.precision = prior_share / variance
        self.sparsity.shares = self.sparsity.prior
        self.sensitivity = self.suspected = np.zeros(self.length)
        self.staged = self.stale = (self.sensitivity, self.suspected)
        self.is_drifting, self.usual_level = False, self.level
        self.next_old = self.evidence = self.suspects = 0
        self.openings += 1

    def learn(self, error):
        turn = (error - self.colour * self.last_error) * np.conj(self.last_error)
        self.colour += turn / abs(turn) / 128 if turn else 0
        self.last_error, age = error, len(self.samples)
        if fitted := self.refit_sample(self.samples[-1], is_new=True):
            self.watch(self.samples[-1].u, *fitted)
        if self.is_settling():
            self.revisit()
        for _ in range(3 if age <= 2 * self.length else int(age <= 8 * self.length or age % 4 == 0)):
            self.refit_tap()
        if age % 8 == 0 and self.review(age):
            self.open(min(self.suspects + 16, 2 * self.length + 16), 32 * self.level / self.energy, 0)

    def revisit(self):
        for _ in range(3):
            self.next_old = self.next_old % (len(self.samples) - 1) + 1
            self.refit_sample(self.samples[self.next_old - 1])

    def follow_level(self, level, power, spread):
        side = 1 if power > (level + spread) * (0.693 if self.is_complex else 0.455) else -1
        self.run = self.run + side if self.run * side > 0 else side
        self.level = level * (1 + min(abs(self.run), 24) ** 2 / 1024) ** side

    def cavity(self, site):
        spread = np.vdot(site.u, self.P @ site.u).real
        rest = 1 - site.precision * spread
        return rest, (np.vdot(site.u, self.w) - spread * site.shift) / rest, spread / rest

    def replace(self, site, score, curvature):
        """Give uᴴw the mean and variance that the cavity and the likelihood give it together."""
        _, cavity_mean, cavity_spread = self.cavity(site)
        mean, variance = cavity_mean + cavity_spread * score, cavity_spread - cavity_spread**2 * curvature
        precision = curvature * cavity_spread / variance
        if abs(precision - site.precision) >= 0.1 * site.precision:
            site.precision = precision
        variance = 1 / (1 / cavity_spread + site.precision)
        site.shift = site.precision * mean + score
        product = self.P @ site.u
        spread = np.vdot(site.u, product).real
        gain = product / spread
        step = gain * (mean - np.vdot(site.u, self.w))
        seen = gain * np.vdot(site.u, self.sensitivity) * (1 - variance / spread)
        self.w, self.sensitivity = self.w + step, self.sensitivity + step - seen
        self.P = self.P - (spread - variance) * np.outer(gain, gain.conj())
        self.P = (self.P + self.P.conj().T) / 2

    def refit_sample(self, site, is_new=False):
        if not (site.live and site.u.any()):
            return None
        if is_new:
            self.energy, self.spread = np.vdot(site.u, site.u).real, np.vdot(site.u, self.P @ site.u).real
        rest, mean, spread = self.cavity(site)
        if rest < 1e-5:
            return None
        error = site.target - mean
        level = max(self.level, spread / 8, 1e-10 * self.tap_energy * self.energy / self.length)
        weight, curvature = self.noise.weigh(0, level, abs(error) ** 2, spread, abs(error) ** 2)
        self.noise.fit(16, 0.01)
        self.follow_level(level, abs(error) ** 2, spread)
        self.replace(site, weight * error, curvature)
        return error, weight

    def refit_tap(self):
        i, has_new_taps = self.next_tap, self.recorded <= self.length + 16
        self.tap_energy = np.linalg.norm(self.w) ** 2
        rest, mean, spread = self.cavity(self.taps[i])
        if rest >= 1e-11 and not (has_new_taps and spread > 4 * self.hidden()):
            self.freedom += rest - self.freedom / self.length
            power, tail = abs(mean) ** 2, max(abs(mean) ** 2 - 300 * spread, 0)
            if not has_new_taps:
                free_mean, free_spread = self.freed(i)
                misfit = abs(free_mean - mean) ** 2 / max(free_spread - spread, free_spread / 1000)
                self.misfit += (min(misfit, 6) - self.misfit) / 48
                allowance = 3 / max(self.misfit / 1.4, 1) ** 8
                power = max(power, abs(free_mean) ** 2 - allowance * free_spread)
                power = tail = max(power - 0.15 * spread, 0)
            anchor = self.tap_energy + min(self.length * spread, self.hidden())
            weight, curvature = self.sparsity.weigh(i, anchor, power, spread, tail)
            self.replace(self.taps[i], -weight * mean, curvature)
        self.next_tap = (i + 1) % self.reached()
        for _ in range(0 if self.next_tap else 10):
            self.sparsity.fit(0, 0.5)

    def freed(self, i):
        w, P = self.w, self.P
        for j in i - 1, i + 1, i:
            if 0 <= j < self.length and (rest := 1 - self.taps[j].precision * P[j, j].real) >= 1e-5:
                w = w + P[:, j] * (self.taps[j].precision * w[j] - self.taps[j].shift) / rest
                P = P + np.outer(P[:, j], P[j]) * self.taps[j].precision / rest
        return w[i], P[i, i].real

    def watch(self, u, error, weight):
        clipped = error * min(1, 3 * np.sqrt(self.usual_level) / abs(error))
        variance = 1 / (1 / self.spread + 1 / self.level) / self.energy
        lag, forecast = np.vdot(u, self.stale[0]), np.vdot(u, self.stale[1])
        self.block.append([weight * error, lag, clipped, forecast, variance])
        self.suspected = self.suspected + clipped * u / np.linalg.norm(u)

    def widen(self, variance):
        """Each tap's belief and its cavity both gain the same variance, and its site is their ratio."""
        powers, moves = abs(self.w) ** 2, abs(self.sensitivity) ** 2
        for i, added in enumerate(
            variance * (0.2 + 0.3 * powers / powers.mean() + 0.5 * moves / moves.mean())
        ):
            rest, mean, spread = self.cavity(tap := self.taps[i])
            self.P[i, i] += added
            cavity_precision = 1 / (spread + added) if rest > 0 else 0
            tap.precision = 1 / self.P[i, i].real - cavity_precision
            tap.shift = self.w[i] / self.P[i, i].real - mean * cavity_precision

    def review(self, age):
        scores, lags, errors, forecasts, variances = np.reshape(self.block, (-1, 5)).T
        self.block, growth = [], 8 * self.rate
        if age > (2 if self.is_complex else 3) * self.length + 16:
            step = np.clip(
                8 * self.noise.half_parts * np.vdot(scores, lags).real / (self.freedom + 48), -0.5, 0.5
            )
            growth += step * self.rate / (self.rate + 1 / age) - self.deficit
            self.deficit = np.clip(-growth, 0, 0.5)
            rate = self.rate + (step - 8 / age) * (self.rate + 1 / age)
            self.rate = np.clip(rate, 0, 8 / (self.freedom + 8))
        self.is_drifting |= self.rate * age > 1.5
        if self.is_drifting and growth > 0:
            self.widen(growth * variances.real.sum() / 8)

        size = np.linalg.norm(errors) * np.linalg.norm(forecasts)
        correlation = np.vdot(errors, forecasts).real / size if size else 0
        self.scatter += ((correlation - self.last_correlation) ** 2 / 2 - self.scatter) / 32
        self.last_correlation = correlation
        variance = max(self.scatter, 1 / 16 if self.is_complex else 1 / 8)
        self.evidence = np.clip(self.evidence + 0.55 * (correlation - 0.275) / variance, 0, 200)
        self.suspects = self.suspects + 8 if self.evidence else 0

        undoing = 0.7 * np.linalg.norm(self.suspected) / np.sqrt(self.tap_energy or np.inf)
        self.stale, self.staged = self.staged, (self.sensitivity, self.suspected - undoing * self.w)
        self.suspected = self.suspected * (1 - 8 / (self.length + 16))
        rise = self.level / self.usual_level
        self.usual_level *= rise ** (8 / min(age, 4 * self.length + 256))
        needed = 14 if rise * (1 - abs(self.colour) ** 2) > 2 else 100
        return self.level > 16 * self.spread and self.evidence > needed
