"""Shows the variables of JavaScript frames as JavaScript values: gdb -x hotstep-gdb.py --args hotstep run --gdb FILE

The numbers here are those of jit/layout.
"""

import json
import struct

import gdb

NUMBER_TAG = 0xFFFE << 48
ODDBALLS = {0: "<not initialized yet>", 2: "null", 6: "false", 7: "true", 10: "undefined"}
KIND, FLAGS = 4, 5
STRING, SYMBOL, BIGINT = 8, 9, 10
LENGTH, DATA, LEFT, RIGHT = 8, 16, 16, 24
WIDE, ROPE = 1, 2
LONGEST_STRING = 200


def read(address, layout):
    return struct.unpack(layout, gdb.selected_inferior().read_memory(address, struct.calcsize(layout)))[0]


def string(cell):
    text, parts = "", [cell]
    while parts and len(text) < LONGEST_STRING:
        part = parts.pop()
        flags, length = read(part + FLAGS, "B"), min(read(part + LENGTH, "I"), LONGEST_STRING)
        if flags & ROPE:
            parts += [read(part + RIGHT, "Q"), read(part + LEFT, "Q")]
        elif length:
            width, encoding = (2, "utf-16-le") if flags & WIDE else (1, "latin-1")
            text += read(read(part + DATA, "Q"), f"{width * length}s").decode(encoding, "surrogatepass")
    return json.dumps(text[:LONGEST_STRING]) + ("..." if read(cell + LENGTH, "I") > LONGEST_STRING else "")


def describe(bits):
    if bits & NUMBER_TAG == NUMBER_TAG:
        return str(struct.unpack("<i4x", struct.pack("<Q", bits))[0])
    if bits & NUMBER_TAG:
        return json.dumps(struct.unpack("d", struct.pack("Q", (bits + NUMBER_TAG) % 2**64))[0]).removesuffix(".0")
    if bits in ODDBALLS:
        return ODDBALLS[bits]
    kind = read(bits + KIND, "B")
    if kind == STRING:
        return string(bits)
    return "<%s at %#x>" % ({SYMBOL: "symbol", BIGINT: "bigint"}.get(kind, "object"), bits)


class Printer:
    def __init__(self, value):
        self.value = value

    def to_string(self):
        return describe(int(self.value["high"]) % 2**32 << 32 | int(self.value["low"]) % 2**32)


def printer_for(value):
    is_ours = value.type.name == "Value" and value.type.keys() == ["low", "high"]
    return Printer(value) if is_ours and not value.is_optimized_out else None


gdb.pretty_printers.append(printer_for)
gdb.execute("set breakpoint pending on")
gdb.execute("set print frame-arguments all")
