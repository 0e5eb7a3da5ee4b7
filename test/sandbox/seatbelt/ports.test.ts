import { parseNettop, portsInUse } from '../../../lib/sandbox/seatbelt/ports.ts';

test('finds each port that is listened on, once, and no port of a connection', () => {
  const output = `time,,interface,state,bytes_in,bytes_out,
09:00:00.1,postgres.410,,,0,0,
09:00:00.1,tcp4 127.0.0.1:5432<->*:*,lo0,Listen,,,
09:00:00.1,tcp6 ::1.5432<->*.*,lo0,Listen,,,
09:00:00.1,tcp6 *.3000<->*.*,,Listen,,,
09:00:00.1,tcp6 fe80::1%lo0.631<->*.*,lo0,Listen,,,
09:00:00.1,tcp4 127.0.0.1:50001<->127.0.0.1:5432,lo0,Established,10,20,
09:00:00.1,udp4 *:53<->*:*,,,0,0,
09:00:00.1,udp4 *:*<->*:*,,,0,0,`;
  const found = parseNettop(output).map(({ protocol, port }) => `${protocol} ${port}`);
  expect(found).toEqual(['tcp 5432', 'tcp 3000', 'tcp 631', 'udp 53']);
});

test('a listing that lacks a port which is known to be open is refused', async () => {
  await expect(portsInUse(['/bin/echo', 'tcp4 *:22<->*:*,,Listen'])).rejects.toThrow('does not list the ports');
});
