import { Command, InvalidArgumentError, Option } from 'commander';

const SCENARIOS = [
  'floor',
  'peer',
  'winpool',
  'pools',
  'edit',
  'neighbour',
  'linux',
  'kubelets',
  'pods',
  'everything',
] as const;
export type Scenario = (typeof SCENARIOS)[number];

export interface Settings {
  scenarios: Scenario[];
  /** Ascending. */
  sizes: number[];
  runs: number;
  joins: number;
  guards: boolean;
  /** The path of the Node.js that runs winpool. */
  node?: string;
  profile?: string;
  json?: string;
  soak?: true;
  soakSeconds: number;
}

const MAX_NUMBER = 20_000;

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_NUMBER) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_NUMBER}.`);
}

function scenarios(text: string): Scenario[] {
  return text.split(',').map((name) => {
    const scenario = SCENARIOS.find((known) => known === name);
    if (!scenario) throw new InvalidArgumentError(`Choose from ${SCENARIOS.join(', ')}.`);
    return scenario;
  });
}

function sizes(text: string): number[] {
  return [...new Set(text.split(',').map(count))].sort((a, b) => a - b);
}

export function parseSettings(): Settings {
  return new Command('npm run bench --')
    .description('Measures winpool beside the node lifecycle controller (the peer) and blind patches (the floor)')
    .addOption(
      new Option('--scenarios <list>', 'what to run').argParser(scenarios).default(SCENARIOS, SCENARIOS.join()),
    )
    .addOption(
      new Option('--sizes <list>', 'fleet sizes; the largest is judged')
        .argParser(sizes)
        .default([500, 5000], '500,5000'),
    )
    .option('--runs <count>', 'how often to run it all; the median of each target is judged', count, 1)
    .option('--joins <count>', 'how many joining nodes to time', count, 100)
    .option('--no-guards', "switch off the install's admission policies, to see what they cost")
    .option('--node <path>', "the Node.js that runs winpool (default: conda-forge's build of 24)")
    .option('--profile <directory>', "write winpool's CPU profiles there; this slows it")
    .option('--json <file>', 'also write every measurement there')
    .option('--soak', 'instead, churn a fleet of the smallest size and look for leaks')
    .option('--soak-seconds <count>', 'how long to churn', count, 600)
    .parse()
    .opts<Settings>();
}
