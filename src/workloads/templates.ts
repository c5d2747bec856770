// Finds the pod template in an object: of a built-in kind, or of any kind that has one at `spec.template`.
import type { z } from 'zod';
import { fieldPath, valueAt } from '../model/json.ts';
import { podTemplateSchema, type Container, type PodTemplate } from './pod-spec.ts';
import { isShell, isWindowsPath, programSign } from './signs.ts';

const IN_SPEC = ['spec', 'template'];

/** By API group and kind: other groups reuse these kinds' names. */
const TEMPLATE_PATHS = new Map<string, string[]>([
  ['/Pod', []],
  ['/PodTemplate', ['template']],
  ['/ReplicationController', IN_SPEC],
  ['apps/Deployment', IN_SPEC],
  ['apps/ReplicaSet', IN_SPEC],
  ['apps/StatefulSet', IN_SPEC],
  ['apps/DaemonSet', IN_SPEC],
  ['batch/Job', IN_SPEC],
  ['batch/CronJob', ['spec', 'jobTemplate', ...IN_SPEC]],
]);

/** The API groups of Kubernetes itself that have a dot. Every other group with one is a CRD's or an extension's. */
const BUILT_IN_GROUP =
  /^(?:admissionregistration|apiextensions|apiregistration|authentication|authorization|certificates|coordination|discovery|events|(?:flowcontrol|internal)\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io$/;

export type TemplateResult =
  { outcome: 'found'; template: PodTemplate } | { outcome: 'invalid'; problem: string } | { outcome: 'otherKind' };

function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

export function isCustomResource(apiVersion: string): boolean {
  const group = groupOf(apiVersion);
  return /\.\w/.test(group) && !BUILT_IN_GROUP.test(group);
}

/** Where an object that has a pod template keeps it. */
export function templatePath(apiVersion: string, kind: string): string[] {
  return TEMPLATE_PATHS.get(`${groupOf(apiVersion)}/${kind}`) ?? IN_SPEC;
}

export function findTemplate(apiVersion: string, kind: string, object: unknown): TemplateResult {
  const group = groupOf(apiVersion);
  // Other things are kept at spec.template too, such as machines and Secrets.
  const holdsPods = isCustomResource(apiVersion) && Array.isArray(valueAt(object, [...IN_SPEC, 'spec', 'containers']));
  const path = holdsPods ? IN_SPEC : TEMPLATE_PATHS.get(`${group}/${kind}`);
  if (!path) return nearMiss(group, kind);
  const parsed = podTemplateSchema.safeParse(valueAt(object, path));
  return parsed.success
    ? { outcome: 'found', template: withoutNoise(parsed.data) }
    : { outcome: 'invalid', problem: describeError(parsed.error, path) };
}

/** Skipping `kind: deployment` in silence would pass a workload that was never checked. A CRD's group has a dot. */
function nearMiss(group: string, kind: string): TemplateResult {
  const meant = [...TEMPLATE_PATHS.keys()].find((key) => key.toLowerCase().endsWith(`/${kind.toLowerCase()}`));
  if (!meant || /\.\w/.test(group)) return { outcome: 'otherKind' };
  const [rightGroup, rightKind] = meant.split('/');
  const apiVersion = rightGroup ? `${rightGroup}/v1` : 'v1';
  return {
    outcome: 'invalid',
    problem: `there is no such type; write apiVersion: ${apiVersion} and kind: ${rightKind}`,
  };
}

export function describeError({ issues: [issue] }: z.ZodError, prefix: readonly string[] = []): string {
  const cause = (issue?.message ?? '')
    .replace('Invalid input: ', '')
    .replace('received undefined', 'but it is missing');
  const hint = /expected string, received (?:number|boolean)/.test(cause) ? '; put it in quotes' : '';
  return `${fieldPath([...prefix, ...(issue?.path ?? [])])}: ${cause}${hint}`;
}

/** Drops the commands, volumes and mounts that say nothing, which are most of them. */
function withoutNoise({ metadata, spec }: PodTemplate): PodTemplate {
  const telling = (program: string[] | undefined): string[] | undefined =>
    programSign(program?.[0]) ? program : undefined;
  const trim = (container: Container): Container => ({
    ...container,
    command: telling(container.command),
    // With no command, the first argument is the program only if the image has no entry point, so only a shell counts.
    args: container.command?.length || !isShell(container.args?.[0]) ? undefined : container.args,
    volumeMounts: container.volumeMounts?.filter(
      ({ mountPath, subPath, mountPropagation = 'None' }) =>
        subPath || mountPropagation !== 'None' || isWindowsPath(mountPath),
    ),
  });
  return {
    metadata: Object.keys(metadata?.annotations ?? {}).length > 0 ? metadata : undefined,
    spec: {
      ...spec,
      initContainers: spec.initContainers?.map(trim),
      containers: spec.containers?.map(trim),
      volumes: spec.volumes?.filter(({ emptyDir, hostPath }) => emptyDir?.medium || hostPath),
    },
  };
}
