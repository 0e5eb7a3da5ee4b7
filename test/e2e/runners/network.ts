// Machines made of namespaces. Home has the supervisor, Temporal and a git server. Each runner's machine has a cable
// to home, a disk of its own, and no sight of home's folders. The network of the real machine is not touched.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../../../lib/system/run.ts';
import { Cluster } from './cluster.ts';

const HOME = '10.77.0.1';
const HOLD = ['sh', '-c', 'echo made; exec sleep infinity'];

const enter = (pid, ...spaces) => ['nsenter', `--target=${pid}`, '--user', '--preserve-credentials', ...spaces];

export class Network extends Cluster {
  remote = `git://${HOME}/exchange.git`;
  disk = join(this.folder, 'disk');
  machines = [];

  async open() {
    const holder = this.launch(['unshare', '--user', '--map-root-user', '--net', ...HOLD]);
    await holder.says('made');
    this.home = enter(holder.pid, '--net');
    await this.sh(this.home, `ip link set lo up; ip address add ${HOME}/32 dev lo`);
    await super.open(HOME, 7233);
    const serve = ['--verbose', '--export-all', '--enable=receive-pack', `--listen=${HOME}`];
    await this.launch([...this.home, 'git', 'daemon', ...serve, `--base-path=${this.folder}`]).says('Ready');
    mkdirSync(this.disk);
  }

  /** A new machine, with a runner on it that cannot see `project`'s repository. */
  async machine(project, name, slots = 1) {
    const net = `10.77.${this.machines.push(name)}`;
    const holder = this.launch([...this.home, 'unshare', '--net', '--mount', ...HOLD]);
    await holder.says('made');
    const on = enter(holder.pid, '--net', '--mount');
    await this.sh(
      this.home,
      `ip link add ${name} type veth peer name eth0 netns ${holder.pid}
       ip address add ${net}.1/24 dev ${name}; ip link set ${name} up`,
    );
    await this.sh(
      on,
      `ip link set lo up; ip address add ${net}.2/24 dev eth0; ip link set eth0 up; ip route add default via ${net}.1
       for folder; do mount -t tmpfs private "$folder"; done`,
      ...[this.root, this.exchange, project.repo, this.disk],
    );
    const runner = await this.runner(project, name, { slots, on, root: this.disk });
    const cable = (state) => this.sh(this.home, `ip link set ${name} ${state}`);
    return Object.assign(runner, { cut: () => cable('down'), mend: () => cable('up') });
  }

  sh([program, ...words], script, ...args) {
    const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
    return run(program, [...words, 'sh', '-ec', script, 'sh', ...args], { env });
  }
}
