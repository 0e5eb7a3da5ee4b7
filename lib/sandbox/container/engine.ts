// Docker or Podman, through the command line that they share.
import { FleetError, messageOf } from '../../errors.ts';
import type { Environment } from '../../system/process.ts';
import { run } from '../../system/run.ts';
import { shellWord } from '../../text/shell-quote.ts';
import { findOnPath } from '../../tools/find.ts';
import type { SandboxOptions } from '../sandbox.ts';

export interface Engine {
  name: 'docker' | 'podman';
  program: string;
  /** For the engine's own command line. None of it gets into a container. */
  env: Environment;
  /** The container's user who is this user on the host, and so can write the workspace. */
  user: string;
  /** By its id, which is what `imageEnv` was read from. */
  image: string;
  imageEnv: Environment;
}

export async function findEngine({ engine, image, userEnv }: SandboxOptions): Promise<Engine> {
  if (!image)
    throw new FleetError('The container sandbox needs an image.', 'sandbox: { kind: container, image: NAME }');
  const names: Engine['name'][] = engine ? [engine] : ['podman', 'docker'];
  const found = await Promise.all(names.map(async (name) => ({ name, program: (await findOnPath(name, userEnv))[0] })));
  const { name, program } = found.find((each) => each.program) ?? {};
  if (!name || !program)
    throw new FleetError(
      `The container sandbox needs ${names.join(' or ')} on the PATH.`,
      'Install it, and try again.',
    );
  const env = Object.fromEntries(Object.entries(userEnv).filter(([, value]) => value !== undefined)) as Environment;
  const query = async (args: string[], problem: string, hint: string): Promise<string> => {
    const { stdout } = await run(program, args, { env }).catch((error: unknown) => {
      const [, ...said] = messageOf(error).split(`${args.at(-1)}: `);
      throw new FleetError(`${problem}: ${said.join(' ')}`, hint);
    });
    return stdout;
  };

  const rootless = name === 'podman' ? '{{.Host.Security.Rootless}}' : '{{.SecurityOptions}}';
  const info = await query(
    ['info', '--format', rootless],
    `${name} does not answer`,
    `Start it, and check: ${name} info`,
  );
  const inspected = await query(
    ['image', 'inspect', '--', image],
    `${name} does not have the image ${image}`,
    `Build it, or fetch it: ${name} pull ${shellWord(image)}`,
  );
  const [{ Id, Config }] = JSON.parse(inspected) as [{ Id: string; Config?: { Env?: string[] } }];
  const variables = (Config?.Env ?? []).map((entry) => [entry.split('=')[0], entry.slice(entry.indexOf('=') + 1)]);
  return {
    ...{ name, program, env, image: Id },
    user: /^true|name=rootless/.test(info) ? '0:0' : `${process.getuid?.()}:${process.getgid?.()}`,
    imageEnv: Object.fromEntries(variables) as Environment,
  };
}
