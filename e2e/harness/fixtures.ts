// The values and objects that many tests are written in.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { repoRoot, type KubeObject } from '../../hack/testbed/index.ts';

/** The node options for a revision of Windows Server 2022. */
export function atRevision(revision: number): { kernelVersion: string } {
  return { kernelVersion: `10.0.20348.${revision}` };
}

/** July 2024's update, which broke container networking. */
export const BAD_UPDATE = atRevision(2582);
/** The update that mended it, and what `windowsNode` runs by default. */
export const GOOD_UPDATE = atRevision(2762);
/** Part of a pool's spec. */
export const DENY_BAD_UPDATE = { deniedPatches: [{ build: 2022, revision: 2582 }] };

/** The spec of a pool that selects the nodes with this `group` label. */
export function inGroup(group: string, spec: object = {}): Record<string, unknown> {
  return { nodeSelector: { matchLabels: { group } }, ...spec };
}

export const LIMITS = { limits: { cpu: '1', memory: '1Gi' } };
/** Part of a pod's spec. */
export const ON_WINDOWS = {
  nodeSelector: { 'kubernetes.io/os': 'windows' },
  tolerations: [{ key: 'os', value: 'windows' }],
};

/** A workload of `apps/v1`, whose pods have the label `name`. */
export function appsWorkload(
  kind: string,
  name: string,
  podSpec: object,
  metadata: object = {},
): Record<string, unknown> {
  const template = { metadata: { labels: { name } }, spec: podSpec };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name, ...metadata },
    spec: { selector: { matchLabels: { name } }, template },
  };
}

/** One that passes every check on nodes of one build, unless `spec` changes that. */
export function windowsDeployment(name: string, spec: object = {}, metadata: object = {}): Record<string, unknown> {
  const containers = [{ name: 'app', image: 'registry.example/app:1.0', resources: LIMITS }];
  return appsWorkload('Deployment', name, { containers, ...ON_WINDOWS, ...spec }, metadata);
}

/** The `ownerReferences` of what this object controls. */
export function ownedBy({ apiVersion, kind, metadata: { name, uid } }: KubeObject): object[] {
  return [{ apiVersion, kind, name, uid, controller: true }];
}

export function yamlOf(objects: object[]): string {
  return objects.map((object) => stringify(object, { version: '1.1', aliasDuplicateObjects: false })).join('---\n');
}

export function jsonListOf(items: object[]): string {
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
}

/** The text as Windows PowerShell saves it: UTF-16 with a byte order mark, and CRLF. */
export function utf16(text: string): Buffer {
  return Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');
}

export function readRepoFile(path: string): string {
  return readFileSync(join(repoRoot, path), 'utf8');
}
