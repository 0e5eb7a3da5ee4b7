import { useRef } from 'preact/hooks';
import type { TaskCard } from '../../api.ts';
import { around, aroundOne, type Edge, MOST_DRAWN, type Neighbours, READABLE } from './shape.ts';

/** The part of an epic that its graph draws. */
export interface GraphPart {
  /** Changes only when a person has asked for another part. */
  key: string;
  /** Unset if that is all of it. */
  shown?: Set<string>;
  /** Stands for the chain between a root cause and the blocker that it leads to. */
  jump?: Edge;
}

interface PartChoice {
  isNearby: boolean;
  /** While it is, the part does not follow the work. */
  isHeld: boolean;
  subject?: TaskCard;
  work: string[];
  total: number;
}

export function usePart(
  { isNearby, isHeld, subject, work, total }: PartChoice,
  neighbours: Neighbours,
): GraphPart & { centre?: string } {
  const last = useRef<{ part?: GraphPart; centre?: TaskCard }>({});
  // The graph stays with a task once its drawer has closed.
  const centre = subject ?? (isHeld ? last.current.centre : undefined);
  const key = isNearby ? `nearby ${centre?.id} ${centre?.needs.join()}` : `wide ${total > MOST_DRAWN}`;

  function choose(): GraphPart {
    if (!isNearby) {
      const seeds = centre ? [centre.id, ...centre.blockedBy] : work;
      return { key, shown: total > MOST_DRAWN ? around(seeds, neighbours, MOST_DRAWN) : undefined };
    }
    if (!centre) return { key, shown: around(work, neighbours, READABLE) };
    const { cause } = centre;
    const jump = cause && cause.steps > 2 ? { from: cause.task, to: cause.via } : undefined;
    return { key, shown: aroundOne(centre, neighbours), jump };
  }

  const { part } = last.current;
  const lacksSubject = subject && part?.shown?.has(subject.id) === false;
  const chosen = part?.key === key && !lacksSubject && (isHeld || !isNearby) ? part : choose();
  last.current = { part: chosen, centre };
  return { ...chosen, centre: centre?.id };
}
