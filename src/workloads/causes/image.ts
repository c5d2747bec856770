// Failures in which an image and a node do not suit each other.
import { formatVersion } from '../../windows/builds.ts';
import { hostRuns } from '../../windows/image-platforms.ts';
import { fix, HOST_PROCESS_FIX, INJECTION_FIX, linuxLines, MIRROR_ADVICE, variantAdvice } from '../fixes.ts';
import { isRunningOn, windowsName } from '../fleet.ts';
import { imageBuild, imageVersion, osOfImage, usesHyperV } from '../images.ts';
import { buildInMessage } from '../messages.ts';
import { describePlatforms, platformsOf } from '../platforms.ts';
import { isHostProcess } from '../pod-spec.ts';
import { fail, type Problem } from '../problem.ts';
import { windowsFix } from '../windows-fix.ts';
import { linuxFix, type Case, type Rule } from './case.ts';

const DESKTOP_FIX = fix('Kubernetes supports only Windows Server. Replace the node.');
const PAUSE_VERSIONS = new Map([
  [20348, '3.6'],
  [26100, '3.10.2'],
]);

function isInjected({ workload, failure }: Case): boolean {
  return workload.injected.includes(failure.container ?? '');
}

/** By the error, or by the tag unless a registry has said better. */
function buildOfImage({ failure, workload }: Case): number | undefined {
  const byTag = platformsOf(workload, failure.image) ? undefined : imageBuild(failure.image ?? '');
  return buildInMessage(failure.message) ?? byTag;
}

/** The remedy when the image is for Windows, but not for this node. */
function buildFix(known: Case): string {
  const { node, workload, meantFor } = known;
  if (node?.desktop) return DESKTOP_FIX;
  if (isInjected(known)) return INJECTION_FIX;
  if (isHostProcess(workload.template.spec)) return HOST_PROCESS_FIX;
  // A selector would take it off nodes that it is meant for.
  const everyNode = meantFor === 'both' || (workload.kind === 'DaemonSet' && buildOfImage(known) === undefined);
  return everyNode ? variantFix(known) : windowsFix(known, node?.build);
}

function variantFix({ node }: Case): string {
  return variantAdvice(node?.os === 'windows' ? windowsName(node) : "this node's platform");
}

/** The tag names a build that the node runs, so the two builds are not the cause. */
function fitsByTag(known: Case, failed: string): Problem | undefined {
  const [build, host] = [buildOfImage(known), known.node?.build];
  if (build === undefined || host === undefined || !hostRuns(host, build)) return undefined;
  if (known.node?.desktop) return fail('WrongPlatform', `${failed}.`, DESKTOP_FIX);
  const tagged = `${failed}, although its tag says ${windowsName({ build })}`;
  const inspect = `Check which platforms the image really has. ${MIRROR_ADVICE}`;
  if (build === host)
    return fail('WrongPlatform', `${tagged}, as the node is. The image is not what its tag says.`, fix(inspect));
  return fail(
    'BuildMismatch',
    `${tagged}, which that build runs. Either the tag is wrong, or the runtime takes only its own build, as containerd did before 1.6.23 and 1.7.6.`,
    fix(`Upgrade the node's runtime, or use an image for ${windowsName({ build: host })}. ${inspect}`),
  );
}

/** An index with no fitting entry looks the same for the wrong OS, the wrong build and the wrong processor. */
export const noPlatform: Rule = (known) => {
  const { failure, meantFor, workload } = known;
  const nodeOs = known.node?.os ?? /manifest for (linux|windows)/.exec(failure.message)?.[1];
  const lacks = `${known.image} has no variant for ${known.where}`;
  if (nodeOs === 'linux') return noLinuxPlatform(known, lacks);
  if (meantFor === 'linux')
    return nodeOs
      ? fail('WrongOS', `${lacks}, and it is for Linux: ${known.intent.because}.`, linuxFix(known))
      : undefined;
  if (meantFor !== undefined) return noWindowsPlatform(known, lacks);
  return fail(
    'WrongPlatform',
    `${lacks}. It is either for another OS or for another Windows build: the error is the same for both, and nothing else says which.`,
    fix(
      'If it is a Windows image, build it for this release instead. If it is a Linux image, set:',
      linuxLines(workload),
    ),
  );
};

function noWindowsPlatform(known: Case, lacks: string): Problem {
  const { failure, workload, meantFor, intent } = known;
  const build = buildOfImage(known);
  if (isInjected(known) && build === undefined) {
    const message = `${lacks}. That container is not in the ${workload.kind}'s own spec, and most injected ones are only for Linux.`;
    return fail('WrongPlatform', message, INJECTION_FIX);
  }
  const listed = platformsOf(workload, failure.image);
  if (osOfImage(workload, failure.image ?? '') === 'linux')
    return fail(
      'WrongOS',
      `${lacks}: its ${listed ? 'registry' : 'name'} says that it is for Linux.`,
      variantFix(known),
    );
  if (listed)
    return fail('BuildMismatch', `${lacks}: its registry lists ${describePlatforms(listed)}.`, buildFix(known));
  const cause =
    build === undefined
      ? `it is for ${meantFor === 'both' ? 'both systems' : 'Windows'} (${intent.because}), so the image is either for another build or holds only a Linux variant; the error is the same for both`
      : `its tag says that it is for ${windowsName({ build })}`;
  const note = isHostProcess(workload.template.spec)
    ? ' HostProcess runs on any build, but a pull still needs an entry for it.'
    : '';
  return fitsByTag(known, lacks) ?? fail('BuildMismatch', `${lacks}: ${cause}.${note}`, buildFix(known));
}

function noLinuxPlatform(known: Case, lacks: string): Problem | undefined {
  const { meantFor, workload, fleet } = known;
  // It is meant to be here, or runs on other Linux nodes, so what the image lacks is this processor architecture.
  if (meantFor === 'linux' || isRunningOn('linux', workload, fleet)) return undefined;
  if (meantFor === 'windows')
    return fail('WrongOS', `${lacks}, and it is for Windows: ${known.intent.because}.`, windowsFix(known));
  const message = `${lacks}. It is either a Windows image or a Linux image for another processor architecture: the error is the same for both.`;
  if (meantFor === 'both') return fail('WrongOS', message, variantFix(known));
  return fail(
    'WrongOS',
    message,
    `${fix('If it is a Linux image, select kubernetes.io/arch. If it is a Windows image:')}${windowsFix(known)}`,
  );
}

export const linuxImage: Rule = (known) => {
  const message = `${known.image} is a Linux image, and was pulled on ${known.where}.`;
  if (known.meantFor !== 'windows' && known.meantFor !== 'both') return fail('WrongOS', message, linuxFix(known));
  return fail(
    'WrongOS',
    message,
    isInjected(known) ? INJECTION_FIX : fix(`Use the image's Windows variant. ${MIRROR_ADVICE}`),
  );
};

export const windowsImage: Rule = (known) =>
  fail('WrongOS', `${known.image} is a Windows image, and was pulled on ${known.where}.`, windowsFix(known));

export const otherBuild: Rule = (known) => {
  const { image, where, node } = known;
  const build = buildOfImage(known);
  if (usesHyperV(known) && (build ?? 0) <= (node?.build ?? 0)) {
    const message = `${image} cannot start on ${where}. Under Hyper-V isolation the pause image decides the virtual machine's build, and that differs from this image's.`;
    return fail('SandboxImage', message, pauseFix(build ?? node?.build));
  }
  const release = build === undefined ? 'another Windows build' : windowsName({ build });
  return (
    newerRevision(known) ??
    fitsByTag(known, `${image} cannot run on ${where}`) ??
    fail('BuildMismatch', `${image} is for ${release}, and cannot run on ${where}.`, buildFix(known))
  );
};

/** A newer revision is usually harmless, so it only explains a failure, and never predicts one. */
export const newerRevision: Rule = ({ failure, node, image }) => {
  const version = imageVersion(failure.image ?? '');
  if (!version?.revision || !node?.revision || version.build !== node.build || version.revision <= node.revision)
    return undefined;
  return fail(
    'BuildMismatch',
    `${image} has revision ${version.revision}, which is newer than the ${node.revision} of its host, ${node.name}. Some updates change Windows so that newer images do not start on a host without them.`,
    fix(
      `Update the node to ${formatVersion(version)} or later. Until then, use an image that is no newer than the node.`,
    ),
  );
};

function pauseFix(build: number | undefined): string {
  const version = PAUSE_VERSIONS.get(build ?? 0);
  const which = version
    ? `pause ${version} or later, from a registry that has all its platforms`
    : `a pause image for ${windowsName({ build })}`;
  return fix(`Set the node's sandbox image, in its runtime's configuration, to ${which}.`);
}

export const sandboxImage: Rule = ({ where, node }) =>
  node?.os === 'linux'
    ? undefined
    : fail(
        'SandboxImage',
        `The pause image of ${where} does not run on that node${node?.desktop ? ', which is a desktop edition' : ''}. The workload is not at fault.`,
        node?.desktop ? DESKTOP_FIX : pauseFix(node?.build),
      );

export const pullTimeout: Rule = ({ image, where, node }) => {
  const setting =
    node?.runtime === 'docker'
      ? "cri-dockerd's --image-pull-progress-deadline"
      : "containerd's image_pull_progress_timeout";
  return fail(
    'PullTimeout',
    `${image} was not pulled on ${where} before the runtime's deadline. A large Windows image can show no progress for minutes while it is unpacked.`,
    fix(`Raise ${setting} on the node, or pull the image ahead of time, for instance into the node image.`),
  );
};
