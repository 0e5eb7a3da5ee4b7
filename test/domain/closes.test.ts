import { parseTasks } from '../../lib/config/plan.ts';
import { outline } from '../../lib/domain/prompt-input.ts';
import { revise } from '../../lib/domain/task/replan.ts';
import { newTask } from '../../lib/domain/task/task.ts';

test('the parts of a split task close its issue', () => {
  const closes = 'https://gitlab.com/shop/tools/till/-/issues/4';
  const [whole, ...into] = parseTasks([{ id: 'a', closes }, { id: 'b' }, { id: 'c' }]);
  const { added } = revise([outline(newTask(whole))], [{ action: 'split', task: 'a', into }]);
  expect(added).toMatchObject([{ closes }, { closes }]);
});
