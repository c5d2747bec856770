// Runs every check on every workload, and sums the results by top owner.
import { worstFirst } from '../api/finding.ts';
import { ownerId, type Owner } from '../model/owner.ts';
import { diagnose, hintFor } from './causes/diagnose.ts';
import { indexSiblings, quarantineNotTolerated } from './checks/daemons.ts';
import { unsupportedField } from './checks/fields.ts';
import { identity } from './checks/identity.ts';
import { buildMismatch, foreignPart, imageUnknown, legacySelector, unpinnedBuild, wrongOs } from './checks/landing.ts';
import { noLimits } from './checks/limits.ts';
import { classRefused, unschedulable } from './checks/unschedulable.ts';
import { intentOf } from './intent.ts';
import { admit } from './placement.ts';
import { HELM_HOOK_ANNOTATION } from './pod-spec.ts';
import type { Check, ClusterView, Problem, Subject } from './problem.ts';
import { compareOwners, type Failure, type Workload } from './workload.ts';

export interface WorkloadFinding extends Owner, Problem {
  /** For a manifest, its file and line. */
  source?: string;
}

export interface Review {
  /** How many top owners were checked. */
  workloads: number;
  /** Worst first; one for each owner and problem. */
  findings: WorkloadFinding[];
  /** One for each Windows workload that is failing for a reason that is not recognised. */
  otherFailures: OtherFailure[];
}

export interface OtherFailure extends Owner, Omit<Failure, 'image'> {
  /** Where to look next. */
  hint?: string;
}

const ANY_OS_CHECKS = [wrongOs, foreignPart, unsupportedField, identity, legacySelector, imageUnknown, classRefused];
const WINDOWS_CHECKS = [unschedulable, buildMismatch, unpinnedBuild, noLimits, quarantineNotTolerated];

export function reviewWorkloads(workloads: readonly Workload[], cluster: ClusterView): Review {
  const owners = new Set<string>();
  const findings = new Map<string, WorkloadFinding>();
  const otherFailures = new Map<string, OtherFailure>();
  const hasSiblingAtWork = indexSiblings(workloads, cluster);
  for (const workload of workloads) {
    const { kind, namespace, name, source } = workload;
    const id = `${ownerId(workload)} ${source}`;
    owners.add(id);
    const subject = {
      ...cluster,
      workload,
      admission: admit(workload, cluster.runtimeClasses),
      intent: intentOf(workload, cluster),
      hasSiblingAtWork,
    };
    const diagnosed = workload.failures.flatMap((failure) => diagnose(subject, failure) ?? []);
    const problems = problemsOf(subject, diagnosed);
    for (const problem of problems) {
      const known = findings.get(`${id} ${problem.problem}`);
      if (!known || worstFirst(problem, known) < 0)
        findings.set(`${id} ${problem.problem}`, { kind, namespace, name, ...problem, source });
      else known.evidence ??= problem.evidence;
    }
    const explained = diagnosed.length > 0 || problems.some(({ problem }) => problem === 'Unschedulable');
    const failure = explained ? undefined : otherFailure(subject);
    if (failure) otherFailures.set(id, { kind, namespace, name, ...failure });
  }
  return {
    workloads: owners.size,
    findings: [...findings.values()].sort((a, b) => worstFirst(a, b) || compareOwners(a, b)),
    otherFailures: [...otherFailures.values()].sort(compareOwners),
  };
}

function checksFor({ workload: { basis }, intent }: Subject): Check[] {
  if (basis === 'whole') return intent.os === 'linux' ? ANY_OS_CHECKS : [...ANY_OS_CHECKS, ...WINDOWS_CHECKS];
  if (basis === 'failed') return [];
  return [classRefused, unsupportedField, identity];
}

/** The most telling first: of two with the same name, only that one is reported. */
function problemsOf(subject: Subject, diagnosed: Problem[]): Problem[] {
  const checks = checksFor(subject);
  const undecided = diagnosed.some(({ problem }) => problem === 'WrongPlatform');
  // WrongPlatform says that the OS is in doubt, so a WrongOS that assumes one would contradict it.
  const checked = checks.flatMap((check) => (undecided && check === wrongOs ? [] : (check(subject) ?? [])));
  // The spec names the very field, which an error only hints at.
  const ofSpec = checked.filter(({ problem }) => problem === 'UnsupportedField' || problem === 'Identity');
  const problems = [...ofSpec, ...diagnosed, ...checked];
  return isHelmTest(subject.workload) ? problems.map(asTestWarning) : problems;
}

/** Helm creates such a pod only for `helm test`, and few charts have values for it. */
function isHelmTest({ annotations }: Workload): boolean {
  const hooks = annotations[HELM_HOOK_ANNOTATION]?.split(',') ?? [];
  return hooks.length > 0 && hooks.every((hook) => /^test(?:-success|-failure)?$/i.test(hook.trim()));
}

function asTestWarning(problem: Problem): Problem {
  return {
    ...problem,
    result: problem.result === 'Fail' ? 'Warn' : problem.result,
    message: `${problem.message} It is a Helm test hook, which runs only in helm test.`,
  };
}

/** The longest message: "Back-off pulling image" and its like only repeat that something failed. */
function otherFailure({ workload, intent, fleet }: Subject): Omit<OtherFailure, keyof Owner> | undefined {
  const relevant = workload.failures.filter(
    ({ node }) => intent.os === 'windows' || fleet?.node(node)?.os === 'windows',
  );
  const failure = relevant.sort((a, b) => b.message.length - a.message.length)[0];
  if (!failure) return undefined;
  const { node, container, reason, message } = failure;
  return { node, container, reason, message, hint: hintFor(failure) };
}
