const words = size => range(size, index => 'w' + (random() % 1000) + (index % 7 ? '' : 'ing'));

main({
  'append': [500000, size => {
    let text = '';
    for (let index = 0; index < size; index++) text += index % 10;
    return text.lastIndexOf('0');
  }],
  'append and read': [200000, size => {
    let text = '', sum = 0;
    for (let index = 0; index < size; index++) {
      text += 'ab';
      if (index % (size / 100) === 0) sum += text.charCodeAt(index);
    }
    return sum;
  }],
  'prepend': [300000, size => {
    let text = '';
    for (let index = 0; index < size; index++) text = 'xy' + text;
    return text.lastIndexOf('x');
  }],
  'split and join': [50000, size => words(size).join(' ').split(' ').join('--').split('').length],
  'indexOf': [100000, size => {
    const text = words(size).join(' ');
    let count = 0;
    for (let at = text.indexOf('ing'); at >= 0; at = text.indexOf('ing', at + 1)) count++;
    return count;
  }],
  'replace': [50000, size => {
    const text = words(size).join(' ');
    return text.replaceAll('ing', 'ed').length + text.replace(/9+/g, found => found.length).length;
  }],
  'eat from the front': [200000, size => {
    let text = 'abc,'.repeat(size), count = 0;
    for (; text.length > 0; count++) text = text.slice(text.indexOf(',') + 1);
    return count;
  }],
  'case and padding': [50000, size => words(size).reduce(
    (sum, word) => sum + word.toUpperCase().padStart(8).trim().startsWith('W1'), 0)],
  'templates': [100000, size => range(size, index => `${index}: ${index / 8}`).length],
  'for-of': [200000, size => {
    let count = 0;
    for (const character of 'añb😀'.repeat(size)) count += character.length;
    return count;
  }],
});
