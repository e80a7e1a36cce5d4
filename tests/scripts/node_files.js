// fs in its three forms, in a temporary folder.
const fs = require('fs'), { join } = require('path');
const folder = fs.mkdtempSync(join(require('os').tmpdir(), 'hotstep-'));
process.chdir(folder);
process.on('exit', () => { process.chdir('/'); fs.rmSync(folder, { recursive: true }); console.log(fs.existsSync(folder)); });
const report = (error) => console.log(error.name, error.message, { ...error });
const attempt = (action) => { try { console.log(action()); } catch (error) { report(error); } };

fs.mkdirSync('a/b/c', { recursive: true });
fs.writeFileSync('a/f', 'héllo');
fs.appendFileSync('a/f', Buffer.of(33));
fs.symlinkSync('f', 'a/link');
fs.copyFileSync('a/f', 'a/b/g');
fs.cpSync('a/b', 'copy', { recursive: true });
fs.renameSync('copy/g', 'copy/h');
fs.chmodSync('a/f', '600');
fs.utimesSync('a/f', 1, new Date(2500));
fs.truncateSync('copy/h', 1);
console.log(fs.readFileSync('a/link', 'utf8'), fs.readFileSync(require('url').pathToFileURL('copy/h')), fs.readdirSync('.', { recursive: true }).sort());
console.log(fs.readdirSync('a', { withFileTypes: true }).map((entry) => [entry.name, entry.parentPath, entry.isFile(), entry.isDirectory(), entry.isSymbolicLink()].join()));
const stats = fs.statSync('a/link');
console.log(stats.size, stats.mode.toString(8), stats.mtime, fs.lstatSync('a/link').isSymbolicLink(), fs.statSync('no', { throwIfNoEntry: false }), fs.statSync('a/f', { bigint: true }).mtimeNs);
console.log(fs.readlinkSync('a/link'), fs.realpathSync.native('a/link') === join(process.cwd(), 'a/f'));
const fd = fs.openSync('a/f', 'r+'), bytes = Buffer.alloc(4);
console.log(fs.writeSync(fd, 'J'), fs.writeSync(fd, Buffer.from('xyz'), 1, 1, 6), fs.readSync(fd, bytes, 1, 3, 4), bytes, fs.fstatSync(fd).size, fs.readFileSync(fd, 'latin1'));
fs.closeSync(fd);
fs.writeSync(1, 'direct\n');
[
  () => fs.readFileSync('no'), () => fs.readFileSync('a'), () => fs.statSync('a/f/x'), () => fs.mkdirSync('a'), () => fs.mkdirSync('a/f', { recursive: true }), () => fs.rmdirSync('a'),
  () => fs.renameSync('no', 'to'), () => fs.readdirSync('no'), () => fs.writeFileSync('a/f', '', { flag: 'wx' }), () => fs.closeSync(fd), () => fs.accessSync('no'), () => fs.unlinkSync('no'),
  () => fs.copyFileSync('a/f', 'copy/h', fs.constants.COPYFILE_EXCL), () => fs.readFileSync({}), () => fs.writeFileSync('x', 1), () => fs.openSync('x', 'q'), () => fs.readFile('x'), () => fs.rmSync('no'),
].forEach(attempt);

fs.readFile('no', async (error) => {
  report(error);
  const { promises } = fs;
  await promises.writeFile('p', ['one\n', 'two\n']);
  const handle = await promises.open('p', 'a+');
  console.log((await handle.write('three')).bytesWritten, (await handle.read(bytes, 0, 4, 4)).buffer, (await handle.stat()).size);
  await handle.close();
  await promises.stat('no').catch(report);
  await require('stream/promises').pipeline(fs.createReadStream('p', { start: 4, highWaterMark: 3 }), fs.createWriteStream('q'));
  for await (const line of require('readline').createInterface({ input: fs.createReadStream('q', 'utf8') })) console.log(line);
  for await (const entry of await promises.opendir('a/b')) if (entry.isFile()) console.log(entry.name);
  fs.createReadStream('no').on('error', report);
});
console.log('before the callback');
