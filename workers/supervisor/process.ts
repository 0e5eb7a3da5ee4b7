import writeFileAtomic from 'write-file-atomic';
import type { Root } from '../../lib/root/root.ts';
import {
  readSupervisorInfo,
  type SupervisorFlags,
  type SupervisorInfo,
  supervisorInfoFile,
} from '../../lib/root/supervisor-info.ts';
import { BUILD_ID } from '../../lib/system/build-id.ts';
import { findProcess } from '../../lib/system/process-table.ts';
import { watchOwnGroup } from '../../lib/system/process.ts';
import { fence } from './fence.ts';

const REMEMBERED_FENCES = 20;

/** This process as a root's supervisor. It fences its predecessor, and keeps supervisor.json up to date. */
export class SupervisorProcess {
  private constructor(
    private readonly root: Root,
    readonly info: SupervisorInfo,
  ) {}

  /** Call it holding the lease. The predecessor's record is replaced only once it has been fenced. */
  static async take(root: Root, flags: SupervisorFlags): Promise<SupervisorProcess> {
    watchOwnGroup();
    const before = readSupervisorInfo(root);
    const fences = before?.fences ?? [];
    if (before) {
      const leftovers = await fence(before.pid);
      if (!before.left) fences.push({ at: new Date().toISOString(), pid: before.pid, epoch: before.epoch, leftovers });
    }
    const supervisorProcess = new SupervisorProcess(root, {
      ...flags,
      build: BUILD_ID,
      pid: process.pid,
      birth: (await findProcess(process.pid))?.birth ?? '',
      epoch: (before?.epoch ?? 0) + 1,
      temporal: before?.temporal,
      ready: false,
      fences: fences.slice(-REMEMBERED_FENCES),
      stuck: {},
    });
    supervisorProcess.update({});
    for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(name, () => supervisorProcess.exit());
    return supervisorProcess;
  }

  update(change: Partial<SupervisorInfo>): void {
    writeFileAtomic.sync(supervisorInfoFile(this.root), JSON.stringify(Object.assign(this.info, change)), {
      mode: 0o600,
    });
  }

  /** There is no shutdown sequence. An exit is handled like a crash, except that it is recorded as intended. */
  exit(): never {
    try {
      this.update({ ready: false, left: true });
    } finally {
      process.exit(0);
    }
  }
}
