import { Fleet } from '../support/project.ts';

export async function seconds(work) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

export async function medianSeconds(times, work) {
  const samples = [];
  while (samples.length < times) samples.push(await seconds(work));
  return samples.sort((a, b) => a - b)[times >> 1];
}

/** Gives `use` a project in a root of its own. */
export async function withProject(options, use) {
  const fleet = new Fleet();
  try {
    return await use(fleet.project(options));
  } finally {
    await fleet.remove();
  }
}

/** Seconds from `fleet run` until it returns, with the supervisor already up. An epic that leaves a task out is no result. */
export async function timeEpic(project) {
  await project.do('up');
  let epic;
  const elapsed = await seconds(async () => (epic = await project.run()));
  if (project.landed().length !== epic.tasks.length) throw new Error(`The epic is ${epic.state}: ${epic.reason}`);
  return elapsed;
}
