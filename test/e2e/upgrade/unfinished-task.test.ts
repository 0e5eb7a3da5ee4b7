import { join } from 'node:path';
import { mailboxWorkflowId } from '../../../lib/domain/ids.ts';
import { newMessage } from '../../../lib/domain/messages.ts';
import { Root } from '../../../lib/root/root.ts';
import { clientFor } from '../../../workers/temporal/connection.ts';
import { anotherBuild, switchBuild } from '../../support/another-build.ts';
import { eventually, useFleet } from '../../support/project.ts';
import { reaches, spawn, statusOf } from '../nodes/nodes.ts';

const fleet = useFleet();

test('P8: a message that arrived during a workflow task of a dead supervisor survives a takeover', async () => {
  const project = fleet.project({ scripts: { turn: 'true' } });
  const node = await spawn(project, '-');
  await reaches(fleet, node, 'idle');
  const { supervisors, temporal } = await statusOf(fleet);
  const root = new Root(fleet.root);
  const client = clientFor(root, temporal);
  const handle = client.workflow.getHandle(mailboxWorkflowId(root.identity.id, node));
  const inject = (id) => {
    const message = newMessage(id, node, id, 'person', Date.now());
    return handle.signal('inject', { id, instanceId: node, command: { type: 'inject', message } });
  };

  // The suspended supervisor is still polling, so it is handed the task and never finishes it.
  process.kill(supervisors[0].pid, 'SIGSTOP');
  try {
    await inject('first');
    await eventually('the task to start', async () => (await handle.describe()).raw.pendingWorkflowTask?.startedTime);
    await inject('second');
  } finally {
    await client.connection.close();
    await fleet.crash();
  }
  switchBuild(fleet, anotherBuild(join(fleet.folder, 'other')));
  await project.do('inject', node, 'Start a supervisor.');

  const { messages } = await reaches(fleet, node, 'idle', 3);
  expect(messages.map(({ text }) => text).sort()).toEqual(['Start a supervisor.', 'first', 'second']);
});
