// When a node's failure to start or stop pods begins, and when it ends.
import type { WindowsNode } from '../../model/node.ts';
import { compareText } from '../../model/text.ts';
import { DAY_MS } from '../../model/time.ts';
import { gistOf, type PodReport, type StuckPod } from '../../windows/pod-faults.ts';
import { countsAtMs, suspectsOn, symptomsOf, type Symptom } from './blame.ts';
import type { HealthRecord, RecordedFailure } from './record.ts';

export interface HealthTimes {
  afterMs: number;
  recoverAfterMs: number;
}

export interface LifecycleInput extends HealthTimes {
  node: Pick<WindowsNode, 'labels' | 'podAddresses' | 'createdMs' | 'ready' | 'notReadySinceMs' | 'bootId'>;
  report: PodReport;
  record: HealthRecord;
  nowMs: number;
}

export interface Lifecycle {
  /** The node fails the check while this has a failure. */
  record: HealthRecord;
  /** The pods that show the failure now. None, while the node has yet to prove that it has recovered. */
  victims: readonly StuckPod[];
  /** When a failure with no symptom left will end. */
  endsAtMs: number | undefined;
  deadlinesMs: number[];
}

const MAX_RELAPSES = 32;
const MAX_OBSERVED_LENGTH = 160;
/** Of `after`. The rest is left to a node that comes back, whatever it did before. */
const MAX_SHARE_CARRIED = 0.8;

/** Given its own record, with nothing else changed, it gives that record again. */
export function nextLifecycle(input: LifecycleInput): Lifecycle {
  const { node, report, nowMs, afterMs } = input;
  const record = afterOutage(input, forgetOld(input.record, nowMs));
  // Nothing reports on the pods of a node that is down, so they neither begin a failure nor end one.
  if (!node.ready) return { record, victims: [], endsAtMs: undefined, deadlinesMs: [] };

  const suspects = suspectsOn(node, report, record.countFrom ?? 0);
  const symptoms = symptomsOf(suspects, afterMs);
  const starting = judgeStarts(
    input,
    record,
    symptoms.filter((symptom) => !isStop(symptom)),
  );
  const result = starting.record.failure?.step === 'start' ? starting : judgeStops(input, starting.record, suspects);
  const { recovered, countFrom } = result.record;
  const deadlinesMs = [
    ...symptoms.map(({ dueAtMs }) => dueAtMs),
    ...result.victims.map((pod) => countsAtMs(pod, afterMs)),
    ...[recovered, countFrom].flatMap((atMs) => (atMs === undefined ? [] : atMs + DAY_MS)),
    result.endsAtMs ?? 0,
  ];
  return { ...result, deadlinesMs };
}

type Judged = Omit<Lifecycle, 'deadlinesMs'>;

function isStop({ victims }: Symptom): boolean {
  return victims[0].step === 'stop';
}

function forgetOld(record: HealthRecord, nowMs: number): HealthRecord {
  if (record.failure?.step === 'start') return record;
  const recent = (atMs: number | undefined): number | undefined =>
    atMs !== undefined && nowMs < atMs + DAY_MS ? atMs : undefined;
  const recovered = recent(record.recovered);
  const relapses = recovered === undefined ? undefined : record.relapses;
  return { ...record, recovered, relapses, countFrom: recent(record.countFrom) };
}

/** A node that comes back, or reboots, needs time to work through its pods before they count against it. */
function afterOutage(input: LifecycleInput, record: HealthRecord): HealthRecord {
  const { node, report, nowMs } = input;
  if (!node.ready) {
    if (record.down || report.stuck.length === 0) return record;
    return { ...record, down: true, interrupted: interruptedSymptom(input, record) };
  }
  const { failure, interrupted } = record;
  const rebooted =
    failure !== undefined && failure.bootId !== '' && node.bootId !== '' && failure.bootId !== node.bootId;
  const carriedMs = interrupted?.bootId === node.bootId ? interrupted.lastedMs : 0;
  // Events have whole seconds.
  const countFrom = Math.floor((nowMs - carriedMs) / 1000) * 1000;
  const back = { ...record, down: undefined, interrupted: undefined, countFrom };
  if (rebooted && failure.step === 'start') return recover(back, nowMs);
  return record.down ? back : record;
}

/** A hung runtime takes a node in and out of Ready every few minutes, so the time between outages has to add up. */
function interruptedSymptom(input: LifecycleInput, record: HealthRecord): HealthRecord['interrupted'] {
  const { node, report, nowMs, afterMs } = input;
  const symptom = symptomsOf(suspectsOn(node, report, record.countFrom ?? 0), afterMs).find((one) => !isStop(one));
  if (!symptom || node.bootId === '') return undefined;
  const untilDownMs = Math.min(node.notReadySinceMs ?? nowMs, nowMs) - (symptom.dueAtMs - afterMs);
  const lastedMs = Math.floor(Math.min(untilDownMs, afterMs * MAX_SHARE_CARRIED));
  return lastedMs > 0 ? { bootId: node.bootId, lastedMs } : undefined;
}

function recover(record: HealthRecord, nowMs: number): HealthRecord {
  return { ...record, failure: undefined, recovered: nowMs };
}

function judgeStarts(input: LifecycleInput, record: HealthRecord, symptoms: readonly Symptom[]): Judged {
  const { report, nowMs, recoverAfterMs } = input;
  const [symptom] = symptoms;
  const failure = record.failure?.step === 'start' ? record.failure : undefined;
  const healthy = (next: HealthRecord): Judged => ({ record: next, victims: [], endsAtMs: undefined });

  if (symptom && symptom.dueAtMs <= nowMs) {
    const relapsed = !failure && record.recovered !== undefined;
    const relapses = relapsed ? Math.min((record.relapses ?? 0) + 1, MAX_RELAPSES) : record.relapses;
    const next = { ...record, relapses, failure: toFailure(input, 'start', symptom.victims, failure) };
    return { record: next, victims: symptom.victims, endsAtMs: undefined };
  }
  if (!failure) return healthy(record);
  // That pod may soon be gone, and the old victims must not count again then.
  if (report.lastStartMs >= failure.seen) return healthy({ ...recover(record, nowMs), countFrom: report.lastStartMs });
  if (symptom) {
    const next = { ...record, failure: { ...failure, quiet: undefined } };
    return { record: next, victims: symptom.victims, endsAtMs: undefined };
  }
  // Quarantine keeps new victims away, so their absence proves little.
  const quiet = failure.quiet ?? nowMs;
  const endsAtMs = quiet + Math.max(recoverAfterMs, Math.min(recoverAfterMs * 2 ** (record.relapses ?? 0), DAY_MS));
  return endsAtMs <= nowMs
    ? healthy(recover(record, nowMs))
    : { record: { ...record, failure: { ...failure, quiet } }, victims: [], endsAtMs };
}

function judgeStops(input: LifecycleInput, record: HealthRecord, suspects: readonly StuckPod[]): Judged {
  const { report, afterMs, nowMs } = input;
  const { failure } = record;
  const overdue = ({ step, notBeforeMs = 0 }: StuckPod): boolean => step === 'stop' && notBeforeMs <= nowMs;
  const [symptom] = symptomsOf(suspects.filter(overdue), afterMs);
  if (symptom && symptom.dueAtMs <= nowMs) {
    const next = { ...record, failure: toFailure(input, 'stop', symptom.victims, failure) };
    return { record: next, victims: symptom.victims, endsAtMs: undefined };
  }
  // It took two workloads to blame the node, but the failure lasts until the last of their pods has gone.
  const victims = failure ? report.stuck.filter((pod) => overdue(pod) && pod.sinceMs + afterMs <= nowMs) : [];
  return { record: victims.length > 0 ? record : { ...record, failure: undefined }, victims, endsAtMs: undefined };
}

/** Keeps what `before` says wherever that still holds, or each new Event would be a write to the Node. */
function toFailure(
  { node, report, nowMs, afterMs }: LifecycleInput,
  step: RecordedFailure['step'],
  victims: Symptom['victims'],
  before: RecordedFailure | undefined,
): RecordedFailure {
  const [{ fault, message }] = victims;
  const lastMs = Math.min(Math.max(...victims.map((pod) => pod.lastMs)), nowMs);
  const stillValid = before !== undefined && (step === 'stop' || before.seen > report.lastStartMs);
  // A second namespace gets the node replaced, so a pod that is only a moment late must not supply it.
  const lasting = victims.filter((pod) => countsAtMs(pod, afterMs) <= nowMs);
  const namespaces = [...new Set(lasting.map(({ namespace }) => namespace))].sort(compareText).slice(0, 2);
  return {
    step,
    fault,
    observed: before?.fault === fault ? before.observed : gistOf(message, MAX_OBSERVED_LENGTH),
    bootId: node.bootId || (before?.bootId ?? ''),
    seen: stillValid ? before.seen : Math.max(lastMs, report.lastStartMs + 1),
    namespaces: before && before.namespaces.length >= namespaces.length ? before.namespaces : namespaces,
  };
}
