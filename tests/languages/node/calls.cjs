// A comment after a line names a file, and the calls on it that must have that line.
const fs = require('fs');
const net = require('net');
const {spawnSync} = require('child_process');
const {Worker, isMainThread} = require('worker_threads');

const finished = start => new Promise(start);
const big = 'x'.repeat(1 << 20);

async function withPromises() {
	await fs.promises.writeFile('a.dat', big);  // a.dat: openat write close
	await fs.promises.copyFile('a.dat', 'b.dat');  // a.dat: openat
	const handle = await fs.promises.open('c.dat', 'w');  // c.dat: openat
	await handle.writeFile(big);  // c.dat: write
	await handle.sync();  // c.dat: fsync
	await handle.close();  // c.dat: close
	await fs.promises.rename('c.dat', 'd.dat');  // c.dat: rename
	await Promise.all([
		fs.promises.readFile('e.dat').then(() => {}),  // e.dat: openat read close
		fs.promises.readFile('f.dat').then(() => {}),  // f.dat: openat read close
	]);
	await fs.promises.mkdir('g.dat/h.dat', {recursive: true});  // g.dat: mkdir
}

async function withCallbacks() {
	await finished(done => fs.writeFile('i.dat', big, done));  // i.dat: openat write close
	await finished(done => fs.readFile('j.dat', done));  // j.dat: openat read close
	await finished(done => fs.rm('k.dat', done));  // k.dat: unlink
}

async function withStreams() {
	const from = fs.createReadStream('l.dat');  // l.dat: openat read close
	const to = fs.createWriteStream('m.dat');  // m.dat: openat write close
	await finished(done => from.pipe(to).on('close', done));
}

async function withSockets() {
	const server = net.createServer(peer => peer.resume());
	server.listen('n.sock');  // socket: listen
	await finished(done => {
		const client = net.connect('n.sock', () => {  // socket: connect
			client.end('hello');  // socket: write
		});
		client.on('close', done);
	});
	server.close();
}

async function main() {
	fs.writeFileSync('o.dat', 'o');  // o.dat: openat write close
	await Promise.all([withPromises(), withCallbacks(), withStreams()]);
	await withSockets();
	spawnSync('true');  // socket: shutdown
	new Worker(__filename);
}

if (isMainThread) {
	main();
} else {
	fs.writeFileSync('p.dat', 'p');  // p.dat: openat write close
	fs.writeFile('q.dat', 'q', () => {});  // q.dat: openat write close
}
