// The commands that change an open epic's checks.
import { parseChecks } from '../config/plan.ts';
import type { Acceptance } from '../domain/commands.ts';
import type { CheckDraft, PlannedCheck } from '../domain/epic/checks.ts';
import { loadCheck } from '../root/load-check.ts';
import { storeChecks } from '../root/specs.ts';
import type { ClientContext } from './context.ts';
import { requireOpenEpic } from './epic-commands.ts';
import { requireCheck } from './lookup.ts';

/** An edit keeps the fields that it does not give. */
export type CheckRequest = { type: 'check_add' | 'check_edit' | 'check_drop'; id: string } & Partial<PlannedCheck>;

/** A refusal is thrown. */
export async function commandCheck(context: ClientContext, epicId: string, request: CheckRequest): Promise<Acceptance> {
  const { type, id, ...fields } = request;
  const { blobs } = context.root;
  const [epic, client] = [await requireOpenEpic(context, epicId), await context.client()];
  if (type === 'check_drop') return client.command(epic, { type, id });
  const before = type === 'check_edit' && loadCheck(blobs, requireCheck(epic, id));
  const [check] = await storeChecks(blobs, parseChecks([{ ...before, id, ...fields }]));
  return client.command(epic, { type, check: check as CheckDraft });
}
