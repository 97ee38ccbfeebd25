// The class's members on the rule's variables, with the rule's line and this patient.

import { grid, legend, plot, swatch, through } from "../charts/frame.js";
import { h, svg } from "../dom.js";
import { count, list, number, plural } from "../format.js";
import { columnOf, quoted, says, termTitle, title } from "../wording.js";
import { countLabels, countTable } from "./counts.js";
import { key, mark, patientMark } from "./marks.js";
import { Plane } from "./plane.js";
import { UNKNOWN, bandScale, binScale, evenScale } from "./scales.js";

const WIDTH = 330;
const HEIGHT = 220;
const STRIP_HEIGHT = 150; // for a rule of one variable
const CHARACTER = 8; // the width of one, in a tick's label
const TICK_CHARACTERS = 12; // a longer name goes into the axis's title, with "no" and "yes" as the ticks
const CROWDED = 250; // members, from which marks are smaller
const LABEL_OFFSETS = [[66, 0], [-66, 0], [0, -22], [0, 22], [56, -17], [-56, -17], [56, 17], [-56, 17]];
const ASTRAY = 4; // covered members that are as bad as a corner of the label across the line
// Multiples of these fill a square evenly, so members who share a band do not cover one another.
const SCATTER_STEPS = [0.7548776662, 0.569840291];

export function classPicture(model, answer, picture) {
  const { axes, points, bins, rule } = picture;
  const group = answer.reference_class;
  const names = axes.map((axis) => axisNames(model, rule, axis));
  const outcomes = eitherOr("What happened", model.negative_label, model.positive_label, `Turned out ${quoted(model, true)}`);
  const plane = layOut(picture, names, outcomes);
  const { width, height, x, y } = plane;
  // With one variable, the members stand in a row for each outcome, and this patient between the rows.
  const patient = axes.length > 1 ? plane.place(axes.map((axis) => axis.patient)) : [x.at(axes[0].patient), height / 2];
  const [holding, failing] = [plane.side(true), plane.side(false)];
  const description =
    `${plural(group.size, "past patient")} by ${list(names.map((name) => name.title))}. ` +
    `${count(group.same_side.size)} are on this patient’s side of the rule’s line, ` +
    `and ${count(group.same_side.positives)} of those turned out ${quoted(model, true)}.`;
  const left = 12 + CHARACTER * Math.max(3, ...y.ticks.map(({ label }) => label.length));
  const counts = bins && countLabels(plane, bins, patient);
  return h("figure.picture",
    plot({
      width, height, left, description,
      x: { title: names[0].title, ticks: x.ticks },
      y: { title: (names[1] ?? outcomes).title, ticks: y.ticks },
    },
      shading(holding, { width, height }),
      grid(width, height, x.lines, y.lines),
      points ? members(plane, points, patient) : counts.labels,
      patientMark(...patient)),
    legend([
      [swatch(patientMark(0, 0, 8)), "This patient", rule.terms.some((term) => term.imputed) && ", as assumed"],
      [key(true), `Turned out ${quoted(model, true)}`],
      [key(false), `Turned out ${quoted(model, false)}`],
      holding.length > 0 &&
        [swatch(svg("rect.holds-key", { x: -9, y: -7, width: 18, height: 14 })), `Rule says ${says(model, true)}`],
    ]),
    h("figcaption.hint", [
      !(holding.length && failing.length) && "The rule’s line lies outside the picture.",
      points && points.length < group.size && `A random ${count(points.length)} of the ${count(group.size)} members.`,
      points && axes.some((axis) => axis.bands.length) && "Members who share a value are spread out.",
      (x.isSqueezed || y.isSqueezed) && "Far values are drawn nearer than they are, at ⋯.",
      bins && `To protect other patients, counts are rounded, and those under ${picture.least_count} are left out.`,
      counts?.unplaced > 0 && "Counts that have no room on their side of the line are in the table.",
      bins && axes.some((axis) => axis.edges.length) && "The outer boxes hold all values beyond them.",
    ].filter(Boolean).join(" ")),
    bins?.length > 0 && countTable(model, plane, bins, names.map((name) => name.title), picture.least_count));
}

function axisNames(model, rule, axis) {
  const terms = axis.terms.map((index) => rule.terms[index]);
  const [term] = terms;
  if (terms.length > 1) {
    return { title: `Score for ${list(terms.map((one) => `“${termTitle(model, one)}”`))}`, band: number };
  }
  if (term.kind === "number") return { title: termTitle(model, term), band: number };
  const column = columnOf(model, term.feature);
  const others = column.levels.filter((level) => level !== term.level);
  const states = term.kind === "missing" ? ["known", "missing"] : [others.length === 1 ? others[0] : "other", term.level];
  return eitherOr(title(column), ...states, termTitle(model, term));
}

function eitherOr(name, off, on, question) {
  const fits = Math.max(off.length, on.length) <= TICK_CHARACTERS;
  return { title: fits ? name : question, band: (value) => (fits ? [off, on] : ["no", "yes"])[value] ?? UNKNOWN };
}

function layOut({ axes, points, rule }, names, outcomes) {
  const [x, y] = axes.map((axis, index) => {
    const length = [WIDTH, HEIGHT][index];
    if (axis.bands.length) return bandScale(axis, length, (value) => names[index].band(value));
    if (!points) return binScale(axis, length);
    return evenScale(axis, length, points.map(({ position }) => position[index]));
  });
  return new Plane(x, y ?? bandScale({ bands: [0, 1], patient: 0, weight: 0 }, STRIP_HEIGHT, outcomes.band), rule.threshold);
}

/** The parts are outlined and then painted over, which leaves only their common edge: the rule's line. */
function shading(parts, size) {
  const d = parts.map((corners) => `${through(corners)}z`).join("");
  return parts.length > 0 && svg("svg", size, svg("path.rule-line", { d }), svg("path.holds", { d }));
}

function members(plane, points, patient) {
  const size = points.length > CROWDED ? 3.2 : 4;
  const places = points.map(({ position: [x, y], positive }, index) =>
    plane.place([x, y ?? Number(positive)], SCATTER_STEPS.map((step) => (index * step) % 1)));
  return [points.map(({ positive }, index) => mark(positive, ...places[index], size)), patientLabel(plane, patient, places)];
}

/** Beside the patient, wherever it covers fewest members. */
function patientLabel(plane, patient, places) {
  const [width, height] = [108, 20];
  const spots = LABEL_OFFSETS.map(([right, down]) => [patient[0] + right, patient[1] + down])
    .filter(([x, y]) => Math.abs(2 * x - plane.width) <= plane.width - width && y > 0 && y < plane.height);
  const own = plane.holdsAt(...patient);
  const astray = ([x, y]) =>
    [-1, 1].flatMap((i) => [-1, 1].filter((j) => plane.holdsAt(x + (i * width) / 2, y + (j * height) / 2) !== own)).length;
  const covered = ([x, y]) =>
    ASTRAY * astray([x, y]) + places.filter((place) => Math.abs(place[0] - x) < width / 2 + 3 && Math.abs(place[1] - y) < height / 2 + 3).length;
  const [x, y] = spots.reduce((best, spot) => (covered(spot) < covered(best) ? spot : best));
  return svg("g.patient-label",
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: height / 2 }),
    svg("text", { x, y: y + 5 }, "This patient"));
}
