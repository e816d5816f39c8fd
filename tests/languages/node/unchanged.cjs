// Prints what a preloaded script could disturb.
const fs = require('fs');

console.log(Error.stackTraceLimit, String(Error.prepareStackTrace), process.noDeprecation);
console.log(Object.keys(require.cache), Promise.resolve(1));
try {
	fs.openSync('missing');
} catch (error) {
	console.log(error);
}

const before = Error.prepareStackTrace;
let formatted = 0;
Error.prepareStackTrace = () => formatted++;
fs.statSync('.');
console.log(formatted);
Error.prepareStackTrace = before;

fs.readFile('missing', async error => {
	console.log(error, new Error('in a callback'));
	await fs.promises.readFile('missing').catch(console.log);
	fs.createReadStream('missing').on('error', console.log);
});
