/** Reads the phases and tasks of a spec-kit `tasks.md` as they are written. */
import { quoted } from '../../text/spelling.ts';
import { headingOf, proseLines } from './markdown.ts';

export interface SpecKitStep {
  id: string;
  line: number;
  title: string;
  /** The lines that are indented under it. */
  details: string[];
  /** The heading that it stands under, which may be its phase's. */
  heading: string;
  isDone: boolean;
  isParallel: boolean;
  holds: string[];
}

export interface SpecKitPhase {
  title: string;
  prose: string[];
  steps: SpecKitStep[];
}

export const STEP_ID = String.raw`T\d{1,6}(?:[a-z]|\.\d{1,3})?\b`;

const BULLET = /^(\s*)(?:[-*+]|\d+[.)])\s+(?:\[(.?)\](?!\()\s*)?(.*)/;
const LEAD = new RegExp(
  String.raw`^((?:\[\w+\]\s*){0,5})[*_\`[]{0,2}(${STEP_ID})[*_\`\]:.]{0,4}\s*((?:[*\`]{0,2}\[(?:P|US\d+)\][*\`]{0,2}\s*){0,5})(?:[-–—:]\s+)?(.*)`,
  'i',
);

/** Whether more of the file's boxes have an id such as T001 than one such as 2.1. */
export function hasSteps(text: string): boolean {
  const boxes = proseLines(text).flatMap((line) => {
    const [, , box, rest = ''] = BULLET.exec(line) ?? [];
    return box === undefined ? [] : rest;
  });
  return boxes.filter((rest) => LEAD.test(rest)).length > boxes.filter((rest) => /^\d+\./.test(rest)).length;
}

export function readPhases(text: string): { title: string; phases: SpecKitPhase[] } {
  const [written, lines] = [text.split('\n'), proseLines(text)];
  const bullets = lines.map((line) => {
    const [, indent, box, rest = ''] = BULLET.exec(line) ?? [];
    const [, before, id, after, title = rest] = LEAD.exec(rest) ?? [];
    return {
      indent: indent?.length,
      box,
      id: id?.replace(/^t/, 'T'),
      title,
      isParallel: /\[P\]/i.test(`${before}${after}`),
    };
  });
  const known = new Set(bullets.flatMap(({ box, id }) => (box !== undefined && id) || []));

  let phase: SpecKitPhase = { title: '', prose: [], steps: [] };
  const phases = [phase];
  let [title, heading] = ['', ''];
  let current: SpecKitStep | undefined;
  for (const [index, { indent, box, id, ...bullet }] of bullets.entries()) {
    const line = lines[index] ?? '';
    const found = headingOf(line);
    const isUnder = current !== undefined && /^(?:\s|$)/.test(written[index] ?? '');
    // A list may also mention a task that is defined elsewhere.
    const isStep = id ? box !== undefined || (!isUnder && !known.has(id)) : box !== undefined && !isUnder;
    if (found) {
      [heading, current] = [found.title, undefined];
      if (found.level === 2 || /^\W*phase\b/i.test(heading))
        phases.push((phase = { title: heading, prose: [], steps: [] }));
      else if (found.level === 1) title ||= heading;
    } else if (indent !== undefined && isStep && (box !== undefined || isPhase(phase))) {
      const holds = [
        ...(id ? [] : ['it has no id such as T001']),
        ...(box === undefined
          ? ['it has no checkbox']
          : /^[ x]?$/i.test(box)
            ? []
            : [`it is marked ${quoted(`[${box}]`)}`]),
      ];
      const isDone = box?.toLowerCase() === 'x';
      current = { ...bullet, id: id ?? `line-${index + 1}`, line: index + 1, details: [], heading, isDone, holds };
      phase.steps.push(current);
      known.add(current.id);
    } else if (current && (isUnder || line === '')) {
      current.details.push(written[index] ?? '');
    } else if (current && indent === undefined && lines[index - 1] && /^[\p{L}\d(`]/u.test(line)) {
      // Markdown lets a wrapped line go on at the margin.
      current.details.push(line);
    } else {
      current = undefined;
      if (!/^(?:-{3,})?$/.test(line)) phase.prose.push(line);
    }
  }
  // Checklists about the plan itself are no work.
  return { title, phases: phases.map((each) => (isPhase(each) ? each : { ...each, steps: [] })) };
}

function isPhase({ title, steps }: SpecKitPhase): boolean {
  return /^\W*phase \d/i.test(title) || steps.some(({ id }) => id.startsWith('T'));
}
