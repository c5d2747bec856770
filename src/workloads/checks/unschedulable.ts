// A Windows workload that no Windows node would take, and why.
import { BUILD_LABEL } from '../../api/names.ts';
import { labelValue, type Requirement } from '../../model/selector.ts';
import { someOf } from '../../model/text.ts';
import { buildLabel } from '../../windows/builds.ts';
import { fix } from '../fixes.ts';
import type { Fleet } from '../fleet.ts';
import { describeUntolerated, differsOnlyInCase, nearestGap, type Gap } from '../nearest.ts';
import { fail, type Check, type Problem, type Subject } from '../problem.ts';
import { windowsFix } from '../windows-fix.ts';
import { isIdleByDesign } from './daemons.ts';

/** Its class may be all that ties a workload to Windows, so this passes over only one that shows itself to be for Linux. */
export const classRefused: Check = ({ admission, intent, workload, runtimeClasses = [] }) => {
  if (intent.os === 'linux' && intent.because !== undefined) return undefined;
  const { runtimeClassName } = workload.template.spec;
  if (admission.outcome === 'conflict') {
    return fail(
      'Unschedulable',
      `Its pods are refused: its nodeSelector and the RuntimeClass ${runtimeClassName} differ on ${admission.key}.`,
      fix(`Remove ${admission.key} from nodeSelector, or name another RuntimeClass.`),
    );
  }
  if (admission.outcome !== 'missingClass') return undefined;
  const names = someOf(runtimeClasses.map(({ metadata }) => metadata.name));
  const remedy = `Create it, for instance with a pool's spec.runtimeClass${names && `, or name one of: ${names}`}.`;
  return fail('Unschedulable', `Its pods are refused: there is no RuntimeClass ${runtimeClassName}.`, fix(remedy));
};

export const unschedulable: Check = (subject) => {
  const { admission, fleet, intent } = subject;
  if (intent.os !== 'windows' || admission.outcome !== 'admitted' || !fleet) return undefined;
  const fits = fleet.reach(admission.constraints).open.some(({ os }) => os === 'windows');
  return fits || isIdleByDesign(subject, fleet) ? undefined : fitsNoNode(subject, fleet);
};

function fitsNoNode(subject: Subject, fleet: Fleet): Problem {
  const gap = nearestGap(subject);
  if (!gap) {
    return fail(
      'Unschedulable',
      'It is for Windows, and the cluster has no Windows node.',
      fix('Add one, unless an autoscaler will: a pool at zero nodes cannot be seen from here.'),
    );
  }
  const { kind, template } = subject.workload;
  const { tolerations = [], nodeName, runtimeClassName } = template.spec;
  const causes = [
    ...[...gap.selector, ...gap.affinity].map((test) => labelCause(test, gap, fleet)),
    ...gap.taints.map(
      (taint) => `has the taint ${describeUntolerated(taint, tolerations)}, which it does not tolerate`,
    ),
    ...(nodeName ? [`is not the node that it names, ${nodeName}`] : []),
  ];
  const note =
    kind === 'DaemonSet' && runtimeClassName && gap.taints.length > 0
      ? " A DaemonSet picks its nodes without its RuntimeClass's tolerations."
      : '';
  const message = `It fits no Windows node. The nearest, ${gap.node.name}, ${causes.join(', and ') || 'does not match its node affinity'}.${note}`;
  return fail('Unschedulable', message, windowsFix(subject));
}

function labelCause(test: Requirement, { node }: Gap, fleet: Fleet): string {
  const { key, operator, values = [] } = test;
  const actual = labelValue(node.labels, key);
  const wanted = operator === 'In' ? someOf(values) : `${operator} ${someOf(values)}`.trim();
  if (actual === undefined) {
    const name = key.slice(key.indexOf('/') + 1).toLowerCase();
    const alike = Object.keys(node.labels).filter(
      (other) => other.slice(other.indexOf('/') + 1).toLowerCase() === name,
    );
    const meant = alike.sort((a, b) => a.length - b.length)[0];
    return `does not match ${key} (${wanted}${meant ? `; it has ${meant}` : ''})`;
  }
  const cause = `has ${key}=${actual}, not ${wanted}`;
  if (differsOnlyInCase(test, node.labels)) return `${cause} (letter case counts)`;
  return key === BUILD_LABEL ? `${cause} (the cluster's builds: ${someOf(fleet.builds.map(buildLabel))})` : cause;
}
