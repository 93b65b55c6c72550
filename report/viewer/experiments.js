// The user's own groups and probes: counts, where samples landed in the source, and branches.

const USERS_CASE = /^(sched\.group\.\d+|msr\.probe\.0x[0-9a-f]+)$/;
const BYTES_SHOWN = 8;
const SAMPLE_COLUMNS = ["event", "counter", "offset"];

const numberCell = (value) => element("td.number", isGiven(value) && figureOf(amount(value)));
const experimentsOf = (model) => [...model.cases.keys()].filter((id) => USERS_CASE.test(id));
const codeNamed = (model, name) => list(model.report.code).find((code) => code.name === name);
const samplerOf = ({ event, counter }) => joined([event, "on", counter]);

function countsTable(model, { counts, workload }) {
  const rows = items(counts, "counts").map((each) =>
    row(
      heading("row", element("code", each.event)),
      each.counter,
      numberCell(each.count),
      each.least !== each.most && `${figureOf(each.least)} to ${figureOf(each.most)}`,
      numberCell(workload?.argument && each.count / workload.argument),
      each.sampling &&
        `${amount(each.samples)} by ${printable(each.sampling).toUpperCase()}, period ${amount(each.period)}${each.throttled ? ", cut short" : ""}`,
    ),
  );
  const mayLack = model.report.platform?.kind === "simulated" && counts.some((each) => !each.count);
  return element(
    "figure.totals",
    element("figcaption", "Counts"),
    table(["Event", "Counter", "Count", "Range", "Per round", "Samples"], rows),
    mayLack &&
      legend("An event that the model lacks reads 0. pmucheck run names those as it ends."),
  );
}

// Code without source has a row for each offset that something points to.
function linesOf(code, offsets) {
  if (code?.lines) return items(code.lines, "lines");
  const bytesAt = (offset) => code?.bytes.slice(2 * offset, 2 * (offset + BYTES_SHOWN));
  return [...new Set(offsets)]
    .sort((a, b) => a - b)
    .map((offset) => ({ text: bytesAt(offset), size: 1, offsets: [offset] }));
}

const holds = (line, offset) =>
  line.offsets.some((start) => offset >= start && offset < start + line.size);

function shareCell(samples, line) {
  const landed = samples.filter((sample) => holds(line, sample.offset)).length;
  const bar = sized(element("span.bar"), "width", landed / samples.length);
  return element("td.share", landed > 0 && [figureOf(landed), element("span.track", bar)]);
}

function listing(model, name, samples, faultOffset) {
  const samplers = groupsOf(samples, samplerOf);
  const offsets = [...samples.map((sample) => sample.offset), faultOffset].filter(isGiven);
  const rows = linesOf(codeNamed(model, name), offsets).map((line) => {
    const isEnd = isGiven(faultOffset) && holds(line, faultOffset);
    const cells = row(
      numberCell(line.line),
      element("td.number", amount(line.offsets[0]), line.offsets.length > 1 && ", …"),
      element("td", element("code", line.text), isEnd && " ◀ it ended here"),
      samplers.map((own) => shareCell(own, line)),
    );
    cells.classList.toggle("marked", isEnd);
    return cells;
  });
  const skids = "A PMI, or a PEBS record of an early format, names an instruction still to run.";
  return (
    rows.length > 0 &&
    element(
      "figure.listing",
      element("figcaption", samples.length ? `Where samples landed in ${name}` : name),
      table(["Line", "Offset", "Source", ...samplers.map(([first]) => samplerOf(first))], rows),
      samples.some((sample) => sample.next) && legend(skids),
    )
  );
}

function sampleRecords(samples) {
  const details = (sample) =>
    Object.entries({ ...sample, registers: null, ...sample.registers })
      .filter(([name, value]) => isGiven(value) && !SAMPLE_COLUMNS.includes(name))
      .map(([name, value]) => (value === true ? name : `${name}=${printable(value)}`));
  const build = () =>
    table(
      ["Event", "Counter", "Offset", "Record"],
      samples.map((each) =>
        row(
          each.event,
          each.counter,
          numberCell(each.offset),
          element("code", joined(details(each))),
        ),
      ),
    );
  return samples.length > 0 && disclosure(counted(samples.length, "sample"), build);
}

function branchStack(model, { branches, workload }) {
  const lines = codeNamed(model, workload?.name)?.lines ?? [];
  const place = (address, offset) => {
    const line = isGiven(offset) && lines.find((each) => holds(each, offset));
    if (line) return `${line.line}: ${line.text}`;
    return isGiven(offset) ? `offset ${offset}` : address;
  };
  const entries = items(branches, "branches").map((each) => ({
    from: place(each.from, each.from_offset),
    to: place(each.to, each.to_offset),
    note: joined(
      [
        each.kind,
        each.mispredicted ? "mispredicted" : null,
        each.cycles && counted(each.cycles, "cycle"),
      ],
      ", ",
    ),
  }));
  return figure({ kind: "lbr", title: "The branch stack", entries });
}

function findings(model, result) {
  const { counts, branches, fault, workload } = result;
  const samples = list(result.samples);
  const inSetup = fault && fault.file !== workload?.name;
  return [
    counts && countsTable(model, result),
    inSetup && listing(model, fault.file, [], fault.offset),
    (counts || fault) && listing(model, workload?.name, samples, inSetup ? null : fault?.offset),
    sampleRecords(samples),
    branches && branchStack(model, result),
  ];
}

// What the user typed. A probe's id says that already.
function askedIn(model, id) {
  const number = id.match(/^sched\.group\.(\d+)$/)?.[1];
  return number ? list(model.report.options?.group)[number - 1] : null;
}

function experimentsSection(model) {
  const block = (id) =>
    element(
      "article.experiment",
      element("h3", element("code.id", id), " ", element("code", askedIn(model, id))),
      outcomeBlocks(model, outcomesOf(model, id)),
    );
  const numberOf = (id) => (askedIn(model, id) ? Number(id.split(".").at(-1)) : Infinity);
  const ids = experimentsOf(model).sort((a, b) => numberOf(a) - numberOf(b) || 0);
  return ids.length > 0 && section("experiments", "Your experiments", ids.map(block));
}
