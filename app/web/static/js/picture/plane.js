// Two scales and a rule: where on the plot the rule holds.

const LARGEST = 1e306; // so that sums and differences of points stay finite

const points = (scale, value) => Math.max(-LARGEST, Math.min(LARGEST, scale.weight * value));

export class Plane {
  constructor(x, y, threshold) {
    Object.assign(this, { x, y, threshold, width: x.cells.at(-1).end, height: y.cells.at(-1).end });
  }

  place([x, y], [xScatter, yScatter] = []) {
    return [this.x.at(x, xScatter), this.height - this.y.at(y, yScatter)];
  }

  holdsAt(x, y) {
    return points(this.x, this.x.valueAt(x)) + points(this.y, this.y.valueAt(this.height - y)) >= this.threshold;
  }

  /** The corners of the part of a box in which the rule holds, or does not. None if there is no such part. */
  part(across, up, holds) {
    const corners = [["start", "start"], ["end", "start"], ["end", "end"], ["start", "end"]].map(([i, j]) => ({
      at: [across[i], this.height - up[j]],
      excess: points(this.x, i === "start" ? across.low : across.high) +
        points(this.y, j === "start" ? up.low : up.high) - this.threshold,
    }));
    return corners.flatMap((one, index) => {
      const next = corners[(index + 1) % 4];
      const kept = one.excess >= 0 === holds ? [one.at] : [];
      if (one.excess >= 0 === next.excess >= 0) return kept;
      const share = one.excess / (one.excess - next.excess);
      return [...kept, one.at.map((from, axis) => from + share * (next.at[axis] - from))];
    });
  }

  side(holds) {
    return this.x.cells.flatMap((across) => this.y.cells.map((up) => this.part(across, up, holds)))
      .filter((corners) => corners.length);
  }
}
