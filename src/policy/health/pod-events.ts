// The Events of one pod, folded into a few entries however many the kubelet writes.
import type { CoreV1Event } from '@kubernetes/client-node';
import { timestampMs } from '../../model/time.ts';
import { diagnoseMessage, runtimeMessage, type Diagnosis, type Step } from '../../windows/pod-faults.ts';

export const WARNINGS_SELECTOR = 'type=Warning,involvedObject.kind=Pod';
/** A pod's status does not change while its image is pulled. Only this Event shows that it got its sandbox after all. */
export const PULLS_SELECTOR = 'reason=Pulling,involvedObject.kind=Pod';
/**
 * Both, and a few others that `isWarningOrPull` drops: a selector has no "or". The API server does not cache Events,
 * so a second watch would make it read each one from etcd again.
 */
export const WATCH_SELECTOR = [
  'involvedObject.kind=Pod',
  ...['Scheduled', 'Pulled', 'Created', 'Started', 'Killing'].map((reason) => `reason!=${reason}`),
].join(',');

export function isWarningOrPull({ type, reason }: CoreV1Event): boolean {
  return type === 'Warning' || reason === 'Pulling';
}

export interface PodEvent extends Diagnosis {
  /** Of the pod; empty if the Event does not say. */
  uid: string;
  step: Step | 'pull';
  message: string;
  firstMs: number;
  lastMs: number;
}

const STEP_OF_REASON = new Map<string, PodEvent['step']>([
  ['FailedCreatePodSandBox', 'sandbox'],
  ['FailedCreatePodSandbox', 'sandbox'],
  ['NetworkNotReady', 'sandbox'],
  ['FailedMount', 'sandbox'],
  ['Failed', 'container'],
  ['FailedKillPod', 'stop'],
  ['Pulling', 'pull'],
]);

const MAX_ENTRIES = 8;

/** `namespace/name` of the pod that an Event is about. */
export function podKeyOf({ involvedObject, metadata }: CoreV1Event): string {
  return `${involvedObject.namespace ?? metadata.namespace}/${involvedObject.name}`;
}

/** Undefined for an Event that says nothing about a node, such as a failed probe. */
export function toPodEvent(event: CoreV1Event): PodEvent | undefined {
  const step = STEP_OF_REASON.get(event.reason ?? '');
  if (!step) return undefined;
  const { firstTimestamp, eventTime, lastTimestamp, series, metadata } = event;
  const firstMs = timestampMs(firstTimestamp ?? eventTime ?? lastTimestamp ?? metadata.creationTimestamp);
  const lastMs = Math.max(firstMs, timestampMs(lastTimestamp), timestampMs(series?.lastObservedTime));
  const seen = { uid: event.involvedObject.uid ?? '', step, firstMs, lastMs };
  // These two only show that an earlier error is no longer what holds the pod. Volumes are mounted before a sandbox is made.
  if (step === 'pull' || event.reason === 'FailedMount')
    return { ...seen, message: '', fault: 'unrecognised', blame: 'workload' };
  const message = runtimeMessage(event.message ?? '');
  const diagnosis = diagnoseMessage(step, message, event.involvedObject);
  return step === 'container' && diagnosis.blame === 'workload' ? undefined : { ...seen, message, ...diagnosis };
}

/** Events with the same cause become one entry, with the earliest time and the latest words. */
export function foldEvent(known: readonly PodEvent[], event: PodEvent): PodEvent[] {
  const alike = known.find(
    ({ uid, step, fault, blame }) =>
      uid === event.uid && step === event.step && fault === event.fault && blame === event.blame,
  );
  const latest = alike && alike.lastMs > event.lastMs ? alike : event;
  const merged = { ...latest, firstMs: Math.min(event.firstMs, alike?.firstMs ?? Infinity) };
  return [merged, ...known.filter((entry) => entry !== alike)]
    .sort((a, b) => b.lastMs - a.lastMs)
    .slice(0, MAX_ENTRIES);
}
