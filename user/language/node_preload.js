// Node loads this before the program, in each of its threads. It wraps the native functions that
// make system calls, and tells the tracer who calls them. node_request.h describes the notes.
// Old versions of Node must be able to parse it.
'use strict';

const fs = require('fs');
const {findSourceMap} = require('module');
const {fileURLToPath} = require('url');
const {runInNewContext} = require('vm');

const NOTE_FD = 0x73660010;  // as in language.h
const OLDEST = 18, NEWEST = 26;
const MAX_FRAMES = 64;

const {apply, defineProperty} = Reflect;
const {stringify} = JSON;
const {captureStackTrace} = Error;
const {readvSync} = fs;
const {then} = Promise.prototype;
const spareBuffer = Buffer.alloc(1);  // with one buffer, libuv would call pread

function send(note) {
  try {
    readvSync(NOTE_FD, [Buffer.from(stringify(note)), spareBuffer], 0);
  } catch (alwaysFails) {
  }
}

// Stacks

const isRuntime = frame => frame.file.startsWith('node:');
const isOwn = frame =>
  !isRuntime(frame) && !/\/node_modules\/|^\/usr\/(.*\/)?nodejs\//.test(frame.file);
const isLoader = frame => frame.file.startsWith('node:internal/modules/');
const isStream = frame => frame.file === 'node:internal/fs/streams';
const isFs = frame => /^node:(fs$|internal\/fs\/)/.test(frame.file);

let PrivateError;  // of a context of its own, so that the program's settings stay untouched

function frameOf(site) {
  const frame = {
    file: site.getFileName(),
    name: site.getFunctionName() || '<anonymous>',
    line: site.getLineNumber(),
    column: site.getColumnNumber(),
    isAsync: site.isAsync(),
  };
  if (!frame.file || !frame.line || frame.file === __filename || /^(wasm|data):/.test(frame.file))
    return null;
  const map = !isRuntime(frame) && findSourceMap(frame.file);
  const entry = map && map.findEntry(frame.line - 1, frame.column - 1);
  if (entry && entry.originalSource) {
    frame.file = entry.originalSource;
    frame.line = entry.originalLine + 1;
  }
  if (frame.file.startsWith('file:///')) frame.file = fileURLToPath(frame.file);
  return frame;
}

// `isCallback` tells that the outermost frame is the callback of a request to the pool.
function capture() {
  try {
    if (!PrivateError) {
      PrivateError = runInNewContext('Error');
      PrivateError.stackTraceLimit = MAX_FRAMES;
      PrivateError.prepareStackTrace = (error, sites) => sites;
    }
    const sites = new PrivateError().stack;
    return {
      frames: sites.map(frameOf).filter(Boolean),
      isCallback: /^(FSReqCallback|ReadFileJob)$/.test(sites.pop().getTypeName()),
    };
  } catch (error) {
    // There are no call sites while V8 formats another stack, or has no room left.
    return {frames: []};
  }
}

// Leaves out what depends on timing: the way in which Node came to call the program, and who
// awaits a function. Awaiting frames are kept only as far as they lead to the user's code.
function steady(frames) {
  const first = frames.findIndex(frame => !isRuntime(frame));
  const inner = first < 0 ? frames : frames.slice(0, first);
  const own = frames.findIndex(isOwn);
  if (inner.some(isLoader)) return [inner.find(isLoader)];
  if (first < 0) return frames.slice(0, 1);
  return frames.filter(
    (frame, i) =>
      isRuntime(frame) ? i < first && (!i || !frame.isAsync) : !frame.isAsync || i <= own);
}

// Of Node's frames, the later steps of an operation share only the one that the program called.
function forLaterSteps(frames) {
  return frames.slice(Math.max(frames.findIndex(frame => !isRuntime(frame)) - 1, 0));
}

// Operations of several steps

const creators = new WeakMap();  // the frames that made each stream and socket
const streamFrames = new Map();  // by descriptor, or by path until the stream is open
// By descriptor: who called the promises' readFile or the like, and whether that closes the file.
const wholeFiles = new Map();
let completedFrames = [];  // of the request whose callback ran last

const isWholeFile = frame => isFs(frame) && /^(read|write|append)File$/.test(frame.name);

// `subject` is the descriptor or the path that the call is about.
function framesOfFileCall(name, subject) {
  const {frames, isCallback} = capture();
  const nearest = frames.find(frame => isStream(frame) || isOwn(frame));
  const running = frames.filter(frame => !frame.isAsync);
  const whole = wholeFiles.get(subject);

  // Whether a stream writes at once or from its queue is a matter of timing.
  if (nearest && isStream(nearest) && streamFrames.has(subject)) return streamFrames.get(subject);
  if (isCallback && running.every(isFs)) return forLaterSteps(completedFrames);
  if (whole && (whole.closes || name !== 'close') && running.every(isRuntime) && running.some(isFs))
    return whole.frames;
  return steady(frames);
}

function forgetDescriptor(fd) {
  streamFrames.delete(fd);
  wholeFiles.delete(fd);
}

function rememberWholeFile(fd, frames, closes) {
  const known = wholeFiles.get(fd);

  if (!(known && known.closes) && (frames.some(isWholeFile) || frames.some(isLoader)))
    wholeFiles.set(fd, {frames: forLaterSteps(frames), closes});
}

// Hooks

function definePlain(holder, name, value) {
  defineProperty(holder, name, {value, configurable: true, enumerable: true, writable: true});
}

// Calls `hook` whenever the property is read. Unlike a wrapper, it is on no stack of the program's.
function beforeUse(holder, name, hook) {
  let value = holder[name];
  defineProperty(holder, name, {
    configurable: true,
    enumerable: true,
    get() {
      hook(this, value);
      return value;
    },
    set(replacement) {
      if (this === holder)
        value = replacement;
      else
        definePlain(this, name, replacement);
    },
  });
}

// `around` gets a function that makes the call, the arguments and the receiver.
function wrap(holder, name, around) {
  const native = holder[name];
  if (typeof native !== 'function') return;
  holder[name] = function wrapper(...args) {
    if (args[0] === NOTE_FD) return apply(native, this, args);
    try {
      return around(() => apply(native, this, args), args, this);
    } catch (error) {
      if (error instanceof Error) captureStackTrace(error, wrapper);
      // The mark keeps Node from quoting this line above an uncaught error.
      throw error;  // node-do-not-add-exception-line
    }
  };
}

const listed = frames => frames.map(frame => [frame.file, frame.name, frame.line, frame.column]);

function callNow(call, frames) {
  send({frames: listed(frames)});
  try {
    return call();
  } finally {
    send({});
  }
}

// The system calls that each function of the fs binding may make on the pool.
const STAT = 'statx newfstatat stat lstat fstat', OPEN = 'open openat';
const WRITE = 'write writev pwrite64 pwritev', READ = 'read readv pread64 preadv';
const FILE_CALLS = {
  ReadFileJob: `${OPEN} ${STAT} ${READ} close`,
  WriteFileJob: `${OPEN} ${WRITE} close`,
  access: 'access faccessat faccessat2',
  chmod: 'chmod fchmodat',
  chown: 'chown fchownat',
  close: 'close',
  copyFile: `${OPEN} ${STAT} ${READ} ${WRITE} close ftruncate fchmod fchown utimensat ` +
    'ioctl copy_file_range sendfile unlink unlinkat',
  fchmod: 'fchmod',
  fchown: 'fchown',
  fdatasync: 'fdatasync',
  fstat: STAT,
  fsync: 'fsync',
  ftruncate: 'ftruncate',
  futimes: 'utimensat',
  lchown: 'lchown fchownat',
  link: 'link linkat',
  lstat: STAT,
  lutimes: 'utimensat',
  mkdir: 'mkdir mkdirat',
  mkdtemp: 'mkdir mkdirat',
  open: OPEN,
  openFileHandle: OPEN,
  read: READ,
  readBuffers: READ,
  readdir: `${OPEN} ${STAT} getdents64 close`,
  readlink: 'readlink readlinkat',
  rename: 'rename renameat renameat2',
  rmdir: 'rmdir unlinkat',
  stat: STAT,
  statfs: 'statfs',
  symlink: 'symlink symlinkat',
  unlink: 'unlink unlinkat',
  utimes: 'utimensat',
  writeBuffer: WRITE,
  writeBuffers: WRITE,
  writeString: WRITE,
};
// Only the module loaders use these, and they do so often.
const LOADER_FUNCTIONS = /^(internalModule|legacyMain|getFormat)/;

let lastId = 0;

function describe(name, args) {
  if (typeof args[0] === 'number') return {fd: args[0]};
  const paths = args.slice(0, name === 'copyFile' ? 2 : 1).map(String);
  if (name === 'mkdtemp' && !paths[0].endsWith('XXXXXX')) paths[0] += 'XXXXXX';
  return {paths};
}

// `request` is the object with the callback; without one, the call returns a promise.
function callOnPool(call, name, args, frames, request) {
  const id = ++lastId;
  const finish = () => send({id});
  let result;

  send({id, calls: FILE_CALLS[name], frames: listed(frames), ...describe(name, args)});
  try {
    result = call();
  } catch (error) {
    finish();
    throw error;
  }
  if (request) {
    const key = request.ondone ? 'ondone' : 'oncomplete';

    beforeUse(request, key, (holder, callback) => {
      // V8 names the callback's frame after the property.
      definePlain(holder, key, callback);
      finish();
      completedFrames = frames;
    });
  } else if (result) {
    apply(then, result, [
      value => {
        finish();
        if (name === 'openFileHandle') {
          forgetDescriptor(value.fd);
          rememberWholeFile(value.fd, frames, true);
        }
      },
      finish
    ]);
  } else {
    finish();
  }
  return result;
}

function watchFiles(binding) {
  const {FSReqCallback, FileHandle, kUsePromises} = binding;

  function fileCall(name, call, args) {
    const frames = framesOfFileCall(name, args[0]);
    const request = args.find(arg => arg instanceof FSReqCallback);
    const isPromise = args.includes(kUsePromises);

    if (name === 'close' || name === 'open')
      forgetDescriptor(args[0]);
    else if (isPromise && typeof args[0] === 'number')
      rememberWholeFile(args[0], frames, false);
    return request || isPromise ? callOnPool(call, name, args, frames, request) :
                                  callNow(call, frames);
  }
  for (const name of Object.keys(binding))
    if (/^[a-z]/.test(name) && !LOADER_FUNCTIONS.test(name))
      wrap(binding, name, (call, args) => fileCall(name, call, args));
  wrap(
    FileHandle.prototype, 'close',
    (call, args, handle) => fileCall('close', call, [handle.fd, kUsePromises]));
}

// Node 26 opens, reads or writes, and closes a file in one job.
function watchJobs(binding) {
  function run(name, call, args, job) {
    const frames = forLaterSteps(framesOfFileCall(name, args[0]));
    const {ondone} = job;

    // The job of a promise leaves a large file open, and passes on its descriptor.
    if (name === 'ReadFileJob' && !job.context)
      job.ondone = (error, data, fd, ...rest) => {
        forgetDescriptor(fd);
        if (fd >= 0) rememberWholeFile(fd, frames, true);
        return apply(ondone, job, [error, data, fd, ...rest]);
      };
    return callOnPool(call, name, args, frames, job);
  }
  for (const name of ['ReadFileJob', 'WriteFileJob'].filter(name => binding[name]))
    wrap(binding[name].prototype, 'run', (call, args, job) => run(name, call, args, job));
}

// A stream looks for its _construct method while it is made, and again to open its file.
function watchStreams() {
  function noteUse(stream) {
    if (creators.has(stream) && !stream.closed)
      streamFrames.set(stream.fd === null ? stream.path : stream.fd, creators.get(stream));
  }
  for (const {prototype} of [fs.ReadStream, fs.WriteStream]) {
    beforeUse(prototype, '_construct', stream => {
      if (creators.has(stream))
        noteUse(stream);
      else
        creators.set(stream, forLaterSteps(steady(capture().frames)));
    });
    for (const name of ['_read', '_write', '_writev', '_destroy'])
      if (prototype[name])
        beforeUse(prototype, name, stream => typeof stream.fd === 'number' && noteUse(stream));
  }
}

function watchHandles(bindings) {
  const {TCP} = bindings.tcp_wrap, {Pipe} = bindings.pipe_wrap;
  const watch = (holder, names) => names.split(' ').forEach(
    name => wrap(holder, name, call => callNow(call, steady(capture().frames))));

  watch(
    Object.getPrototypeOf(TCP.prototype),
    'writev writeBuffer writeAsciiString writeLatin1String writeUcs2String ' +
      'writeUtf8String');
  watch(TCP.prototype, 'bind bind6 listen');
  watch(Pipe.prototype, 'bind listen connect');
  watch(bindings.process_wrap.Process.prototype, 'spawn');
  watch(bindings.spawn_sync, 'spawn');
  // A socket asks for its handle's id at once, but connects only when it has the address.
  beforeUse(TCP.prototype, 'getAsyncId', handle => {
    if (!creators.has(handle)) creators.set(handle, forLaterSteps(steady(capture().frames)));
  });
  for (const name of ['connect', 'connect6'])
    wrap(TCP.prototype, name, (call, args, handle) => callNow(call, creators.get(handle) || []));
}

// With --pending-deprecation, process.binding would print a warning.
function loadBindings() {
  const silences = !process.noDeprecation, bindings = {};

  if (silences) process.noDeprecation = true;
  try {
    for (const name of 'fs tcp_wrap pipe_wrap process_wrap spawn_sync'.split(' '))
      bindings[name] = process.binding(name);
  } finally {
    if (silences) delete process.noDeprecation;
  }
  return bindings;
}

function start() {
  const major = parseInt(process.versions.node, 10);

  if (major < OLDEST || major > NEWEST)
    return send({unsupported: `Node ${major} is not supported`});
  try {
    const bindings = loadBindings();

    watchFiles(bindings.fs);
    watchJobs(bindings.fs);
    watchStreams();
    watchHandles(bindings);
    send({});
  } catch (error) {
    send({unsupported: `Node ${major} does not give access to its bindings`});
  }
}

if (!process.versions.bun && !process.versions.deno) {
  delete require.cache[__filename];
  start();
}
