// Checks of where a workload is, and where it can go.
import { BUILD_LABEL, LEGACY_OS_LABEL, OS_LABEL } from '../../api/names.ts';
import { osInLabels } from '../../model/node.ts';
import { someOf } from '../../model/text.ts';
import { buildLabel } from '../../windows/builds.ts';
import {
  buildAffinityLines,
  fix,
  HOST_PROCESS_FIX,
  INJECTION_FIX,
  linuxLines,
  selectorLines,
  setInSpec,
  variantAdvice,
} from '../fixes.ts';
import { buildsOf, describeNodes, isRunningOn, windowsNames, type NodeGroup } from '../fleet.ts';
import { fittingBuilds, imageBuilds, isBoundToBuild, knownBuilds, provenBuilds, usesHyperV } from '../images.ts';
import { isSurelyLinux } from '../intent.ts';
import { labelTests, ownConstraints } from '../placement.ts';
import { hostOfNode, isFor, platformsOf } from '../platforms.ts';
import { containersOf } from '../pod-spec.ts';
import { fail, warn, type Check, type Subject } from '../problem.ts';
import { signsOf } from '../signs.ts';
import { windowsFix } from '../windows-fix.ts';
import { describeContainer } from '../workload.ts';

const OS_NAMES = { windows: 'Windows', linux: 'Linux' };

export function openNodes({ fleet, admission }: Subject): NodeGroup[] {
  return fleet && admission.outcome === 'admitted' ? fleet.reach(admission.constraints).open : [];
}

/** The nodes that it is on, and those that it can reach. */
export function nodesAtStake(subject: Subject): NodeGroup[] {
  return [...(subject.fleet?.named(subject.workload.boundTo) ?? []), ...openNodes(subject)];
}

/** `is on ...` or `can be scheduled to ...`, if any node that it is on or can reach is `unfit`. */
function exposure(
  subject: Subject,
  unfit: (group: NodeGroup) => boolean,
  kind: (groups: NodeGroup[]) => string,
): string | undefined {
  const bound = subject.fleet?.named(subject.workload.boundTo).filter(unfit) ?? [];
  if (bound.length > 0) return `is on ${describeNodes(bound, kind(bound))}`;
  const open = openNodes(subject).filter(unfit);
  return open.length > 0 ? `can be scheduled to ${describeNodes(open, kind(open))}` : undefined;
}

export const wrongOs: Check = (subject) => {
  const {
    workload,
    intent: { os, because },
  } = subject;
  if (os === 'both') return undefined;
  const { template, failures } = workload;
  // Someone chose that node by name, and the pod's own errors say more than an assumption could.
  if (because === undefined && template.spec.nodeName && failures.length > 0) return undefined;
  // Linux was only assumed, and the registries say that either system will do.
  const known = containersOf(template.spec).map(({ image }) => platformsOf(workload, image));
  if (because === undefined && known.length > 0 && known.every((image) => image && isFor(image, 'windows')))
    return buildMismatch(subject);
  const other = os === 'windows' ? 'linux' : 'windows';
  const where = exposure(
    subject,
    (group) => group.os === other,
    () => OS_NAMES[other],
  );
  if (!where) return undefined;
  const claim = because ? `It is for ${OS_NAMES[os]} (${because})` : 'Nothing says that it is for Windows';
  const linuxFix = because
    ? setInSpec(linuxLines(workload))
    : fix("Set in the pod's spec (or, if it is for Windows, select that):", linuxLines(workload));
  const hint = template.spec.os?.name ? ' The scheduler does not heed spec.os.' : '';
  return fail('WrongOS', `${claim}, but it ${where}.${hint}`, os === 'windows' ? windowsFix(subject) : linuxFix);
};

/** A part of the pod is for the other OS: its selector was switched and its image was not, or a sidecar was added. */
export const foreignPart: Check = ({ workload, intent: { os, because }, fleet }) => {
  if (os === 'both' || because === undefined) return undefined;
  if (isRunningOn(os, workload, fleet)) return undefined;
  const signs = signsOf(workload).filter((sign) => sign.os !== os);
  const sign = signs.find(({ certain }) => certain) ?? signs[0];
  if (!sign) return undefined;
  const part = sign.container === undefined ? 'it' : `its ${describeContainer(workload, sign.container)}`;
  const [own, other] = [OS_NAMES[os], OS_NAMES[sign.os]];
  return {
    result: sign.certain ? 'Fail' : 'Warn',
    problem: 'WrongOS',
    message: `It is for ${own} (${because}), but ${part} ${sign.text}, which is ${sign.certain ? '' : 'usually '}for ${other}.`,
    fix: workload.injected.includes(sign.container ?? '')
      ? INJECTION_FIX
      : fix(
          `Use the image, command and paths for ${own}. If the whole pod is for ${other}, select ${OS_LABEL}: ${sign.os} instead.`,
        ),
  };
};

export const buildMismatch: Check = (subject) => {
  if (usesHyperV(subject)) return undefined;
  const { workload } = subject;
  // A pod that is running on a build outweighs a tag.
  const proven = provenBuilds(subject);
  for (const { container, image, builtFor, byRegistry, runsOn } of imageBuilds(subject)) {
    const unfit = (node: NodeGroup): boolean =>
      node.build !== undefined && !runsOn(hostOfNode(node, node.build)) && !proven.includes(node.build);
    const where = exposure(subject, unfit, windowsNames);
    if (!where) continue;
    const whose = container ? `The image ${image} of its ${describeContainer(workload, container)}` : 'Its image';
    const byRuntime = nodesAtStake(subject).find((node) => unfit(node) && runsOn({ build: node.build ?? 0 }));
    const message = `${whose} is for ${builtFor}${byRegistry ? ', says its registry' : ''}, but it ${where}.`;
    if (byRuntime) {
      const cause = `${byRuntime.runtime} ${byRuntime.runtimeVersion} takes no entry of the image that runs there.`;
      const remedy = fix("Upgrade the nodes' runtime to a current containerd, or add their own build to the image.");
      return fail('BuildMismatch', `${message} ${cause}`, remedy);
    }
    if (isBoundToBuild(subject)) {
      const remedy = workload.injected.includes(container ?? '') ? INJECTION_FIX : buildFix(subject, unfit);
      return fail('BuildMismatch', message, remedy);
    }
    if (byRegistry) {
      const pull = 'HostProcess runs on any build, but a pull still needs an entry for it.';
      return fail('BuildMismatch', `${message} ${pull}`, HOST_PROCESS_FIX);
    }
    const pull = 'HostProcess runs on any build, but the node cannot pull the image if its index lists only that one.';
    return warn('BuildMismatch', `${message} ${pull}`, HOST_PROCESS_FIX);
  }
  return undefined;
};

/** Selecting a build would take a workload off Linux, so that is only for one that is for Windows alone. */
function buildFix(subject: Subject, unfit: (node: NodeGroup) => boolean): string {
  const { intent, workload } = subject;
  if (intent.os === 'windows') return windowsFix(subject);
  const variant = variantAdvice(windowsNames(nodesAtStake(subject).filter(unfit)));
  return intent.os === 'both'
    ? variant
    : variant + fix("Or, to keep it to Linux, set in the pod's spec:", linuxLines(workload));
}

/** Only with `--registry`. Nodes pull with their own identity and mirrors, so this is never a failure. */
export const imageUnknown: Check = (subject) => {
  const { workload } = subject;
  if (!workload.readings || isSurelyLinux(workload, subject)) return undefined;
  const causes = containersOf(workload.template.spec).flatMap(({ name, image = '' }) => {
    const reading = workload.readings?.get(image);
    return reading?.state === 'unknown'
      ? { whose: `${image} of its ${describeContainer(workload, name)}`, reading }
      : [];
  });
  if (causes.length === 0) return undefined;
  return {
    result: 'Unknown',
    problem: 'ImageUnknown',
    message: `The registry did not say what this is for: ${someOf(causes.map(({ whose }) => whose))}.`,
    fix: [...new Set(causes.map(({ reading }) => fix(reading.message)))].join(''),
  };
};

export const unpinnedBuild: Check = (subject) => {
  const { admission } = subject;
  // An image whose build is known has been judged by that.
  if (admission.outcome !== 'admitted' || !isBoundToBuild(subject) || knownBuilds(subject).length > 0) return undefined;
  const open = openNodes(subject);
  const fitting = fittingBuilds(subject) ?? [];
  const builds = buildsOf(open);
  if (builds.length < 2 || builds.every((build) => fitting.includes(build))) return undefined;
  if (labelTests(admission.constraints).some(({ key, operator }) => key === BUILD_LABEL && operator === 'In'))
    return undefined;
  return warn(
    'UnpinnedBuild',
    `It can be scheduled to ${windowsNames(open)}, and its image's tag does not say which it is for.`,
    pinFix(subject, builds, fitting),
  );
};

/** Gives lines only for builds that are known to run it. */
function pinFix({ workload, intent }: Subject, builds: number[], fitting: number[]): string {
  const unless = 'Unless the image has a variant for each';
  const labels = `${BUILD_LABEL} (${someOf(builds.map(buildLabel))})`;
  const [only] = fitting;
  if (workload.kind === 'DaemonSet') return fix(`${unless}, make one DaemonSet for each value of ${labels}.`);
  if (intent.os === 'both') return fix(`${unless}, give Windows a workload of its own, which selects by ${labels}.`);
  if (only === undefined) return fix(`${unless}, select the build that it is for by ${labels}.`);
  return fitting.length === 1
    ? fix(
        `${unless}, select the build that it runs on now:`,
        selectorLines(workload, { [BUILD_LABEL]: buildLabel(only) }),
      )
    : fix(
        `${unless}, require the builds that run it, keeping any other affinity:`,
        buildAffinityLines(workload, fitting),
      );
}

export const legacySelector: Check = ({ workload }) => {
  const own = ownConstraints(workload.template.spec);
  if (!labelTests(own).some(({ key }) => key === LEGACY_OS_LABEL)) return undefined;
  const os = osInLabels(own.nodeSelector);
  const lines =
    os && LEGACY_OS_LABEL in own.nodeSelector ? selectorLines(workload, { [OS_LABEL]: os }, [LEGACY_OS_LABEL]) : {};
  return warn(
    'LegacySelector',
    `It selects nodes by ${LEGACY_OS_LABEL}, which is deprecated.`,
    fix(`Replace that label with ${OS_LABEL}.`, lines),
  );
};
