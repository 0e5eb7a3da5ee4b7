// Only text is judged here: nothing is dialled.
import { networkInterfaces } from 'node:os';
import { isOtherMachine, ownAddresses } from '../../../lib/sandbox/network/addresses.ts';

const own = ['192.168.1.5', '2001:0db8:0000:0000:0000:0000:0000:0005'];

test.each([
  ...['127.0.0.1', '127.8.9.1', '::1', '0.0.0.0', '0.1.2.3', '::', '::ffff:127.0.0.1', '::ffff:7f00:1'],
  ...['192.168.1.5', '::ffff:192.168.1.5', '2001:db8::5', '2001:DB8:0::5%eth0'],
  ...['169.254.0.1', '169.254.169.254', '::ffff:a9fe:1', '64:ff9b::a9fe:1', 'fe80::1', 'fe80::1%eth0', 'febf::1'],
  ...['fd00:ec2::254', '224.0.0.1', '255.255.255.255', 'not an address', ''],
])('"%s" is no other machine', (address) => {
  expect(isOtherMachine(address, own)).toBe(false);
});

test.each(['192.168.1.6', '10.0.0.1', '198.51.100.7', '169.255.0.1', '2001:db8::6', 'fd12::1', '64:ff9b::c633:6407'])(
  '%s is another machine',
  (address) => {
    expect(isOtherMachine(address, own)).toBe(true);
  },
);

test("no address of this machine's interfaces is another machine", async () => {
  const found = await ownAddresses();
  const addresses = Object.values(networkInterfaces()).flatMap((entries = []) => entries.map((it) => it.address));
  expect(addresses.filter((address) => isOtherMachine(address, found))).toEqual([]);
  // Once from Node, and again from the kernel's table.
  expect(found.filter((address) => address === '127.0.0.1').length).toBeGreaterThan(1);
});
