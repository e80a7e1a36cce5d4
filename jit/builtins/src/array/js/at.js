if (typeof index !== 'number' || (index | 0) !== index) index = $toInteger(index);
if (index < 0) index += length;
return index >= 0 && index < length ? object[index] : void 0;
