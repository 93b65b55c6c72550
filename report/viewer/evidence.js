// One result in full: its figures, and how to reproduce it.

const HEX = /^0x[0-9a-f]{1,16}$/i;
const COMMAND_WIDTH = 34;
const FIRST_AMD_MSR = 0xc0000000;
const LAST_AMD_MSR = 0xc001ffff;
const LAST_INTEL_MSR = 0xffff;
// Under a kernel, the firmware's buffer is someone else's memory. These registers point to one, or
// have bits that start writing to one: the first address, the last, the stride and the bits.
const EVERY_BIT = 2n ** 64n - 1n;
const NEEDS_OWN_BUFFER = [
  [0x1d9, 0x1d9, 1, 1n << 7n], // IA32_DEBUGCTL.BTS
  [0x3f1, 0x3f1, 1, EVERY_BIT], // IA32_PEBS_ENABLE
  [0x3f4, 0x3f5, 1, EVERY_BIT], // IA32_PEBS_BASE and IA32_PEBS_INDEX
  [0x600, 0x600, 1, EVERY_BIT], // IA32_DS_AREA
  [0x1903, 0x19ff, 4, 1n << 63n], // each counter's CFG_C
];

const needsOwnBuffer = (address, value) =>
  NEEDS_OWN_BUFFER.some(
    ([first, last, stride, bits]) =>
      address >= first && address <= last && (address - first) % stride === 0 && value & bits,
  );

const isHex = (value) => typeof value === "string" && HEX.test(value);

// These lines get pasted into a root shell, so nothing but hex and plain names goes into them.
function wrmsrLine({ name, address, value, written }) {
  if (written === false || !isHex(address) || !isHex(value)) return null;
  const number = Number(address);
  const label = printable(name).replace(/[^\w.]/g, "_");
  const command = `wrmsr -p $cpu ${address} ${value}`;
  if (number > LAST_INTEL_MSR && (number < FIRST_AMD_MSR || number > LAST_AMD_MSR)) {
    return `# ${label} is no MSR: ${value} at ${address}`;
  }
  if (needsOwnBuffer(number, BigInt(value))) {
    return `# ${command}  # ${label}: needs a buffer of your own`;
  }
  return `${command.padEnd(COMMAND_WIDTH)}  # ${label}`;
}

function wrmsrScript(model, result, registers) {
  const apic = model.cpus.get(result.cpu).apic_id;
  const hint = Number.isInteger(apic) ? `apicid ${apic} in /proc/cpuinfo` : "this CPU";
  const choice = `cpu=${Number(result.cpu)}  # Linux's number for ${hint}`;
  const script = element("pre");
  script.textContent = [choice, ...registers.map(wrmsrLine).filter(Boolean), ""].join("\n");
  const copy = button("Copy", async (node) => {
    getSelection().selectAllChildren(script);
    try {
      await navigator.clipboard.writeText(script.textContent);
      node.textContent = "Copied";
    } catch {
      node.textContent = "Selected: press Ctrl+C";
    }
  });
  return element("div.script", copy, script);
}

function registerRow(register, suspects) {
  const isSuspect = suspects.includes(register.name);
  const notes = [
    isSuspect ? "◀ suspect" : null,
    register.written === false ? "as read; do not write it" : null,
    isGiven(register.read) ? `read back as ${printable(register.read)}` : null,
    isGiven(register.fault) ? `raised ${printable(register.fault)}` : null,
  ];
  const cells = [register.name, register.address, register.value].map((each) =>
    element("code", each),
  );
  const line = row(cells, joined(notes, ", "));
  line.classList.toggle("suspect", isSuspect);
  return line;
}

function reproduction(model, result) {
  const registers = list(result.registers);
  if (!registers.length) return null;
  const rows = registers.map((register) => registerRow(register, list(result.suspects)));
  return element(
    "div.registers",
    element("h4", "Registers to reproduce it, in the order to write them"),
    element(
      "div.pair",
      table(["Register", "Address", "Value", ""], rows),
      wrmsrScript(model, result, registers),
    ),
    registers[0].left_out &&
      element(
        "p.muted",
        `Left out: ${printable(registers[0].left_out)}, which ran too. The suspect is also faulty alone, but this shorter sequence was not itself run.`,
      ),
  );
}

// A long text is clauses joined by semicolons, which read better as lines.
function clauses(text) {
  return text?.length > 100 ? text.split("; ").map((clause) => element("div", clause)) : text;
}

// Several checks in one result leave a clause in each text, and those belong side by side.
function comparison({ expected = "", measured = "" }, brief) {
  const [wanted, seen] = [expected, measured].map((text) => String(text).split("; "));
  if (wanted.length > 2 && wanted.length === seen.length) {
    const rows = wanted.map((clause, place) => row(clause, seen[place]));
    return [["Checks", table(["Expected", "Measured"], rows)]];
  }
  return [
    ["Expected", brief ? expected : clauses(expected)],
    ["Measured", clauses(measured)],
  ];
}

function workloadInWords(workload) {
  const { name, ring, argument } = workload ?? {};
  return isGiven(name) && [element("code", name), ` in ring ${ring}, given ${argument}`];
}

function resultBody(model, result, { brief }) {
  const isErratum = result.verdict === "erratum";
  const suspects = list(result.suspects).map((name) => [element("code.suspect", name), " "]);
  const registers = () => contained("these registers", () => reproduction(model, result));
  const showsReason = !brief || !WITHOUT_ANSWER[result.verdict];
  return [
    facts([
      ["Answer", !brief && result.answer],
      ...comparison(result, brief),
      ["Workload", !brief && !USERS_CASE.test(result.id) && workloadInWords(result.workload)],
      ["Suspects", suspects],
      ["Erratum", result.erratum],
      ["Cause", showsReason && result.cause],
      [isErratum ? "Workaround" : "Reason", showsReason && result.reason],
      ["Source", result.source],
    ]),
    contained("these findings", () => findings(model, result)),
    contained("this figure", () => figure(result.figure)),
    brief ? list(result.registers).length > 0 && disclosure("Registers", registers) : registers(),
  ];
}

// The options are added on first use: there may be hundreds, in each of many places.
function cpuChooser(results, show) {
  const option = (result) => element("option", `CPU ${result.cpu}`);
  const select = element("select", option(results[0]));
  const fill = () => select.length === 1 && select.append(...results.slice(1).map(option));
  select.addEventListener("focus", fill);
  select.addEventListener("pointerdown", fill);
  select.addEventListener("change", () => show(results[select.selectedIndex]));
  return element("label.chooser", "Figures of ", select);
}

// The evidence of one of the results that agree, and a way to the others'.
function evidenceOf(model, agreeing, options = {}) {
  const results = [...new Set(agreeing.map((result) => originalOf(model, result)))];
  const body = element("div");
  const show = (result) => body.replaceChildren(...nodesOf(resultBody(model, result, options)));
  const texts = (result) => JSON.stringify({ ...result, cpu: null, microseconds: null });
  const first = texts(results[0]);
  const vary =
    results.length > 1 && (results[0].registers || results.some((each) => texts(each) !== first));
  show(results[0]);
  const owner =
    agreeing.some((result) => isGiven(result.like)) &&
    element("p.muted", `Figures of CPU ${results[0].cpu}`);
  return element("div.evidence", vary ? cpuChooser(results, show) : owner, body);
}
