"use strict";
Object.defineProperty(exports, "__esModule", { value: true });
exports.cost = cost;
var Size;
(function (Size) {
    Size[Size["Small"] = 0] = "Small";
    Size[Size["Large"] = 1] = "Large";
})(Size || (Size = {}));
class Cart {
    constructor(items) {
        this.items = items;
    }
    // The sum of all prices.
    total(size) {
        let sum = 0;
        for (const item of this.items) {
            sum += cost(item);
        }
        return sum + size;
    }
}
function cost({ price, count }) {
    return price * count;
}
const cart = new Cart([{ price: 3, count: 2 }, { price: 5, count: 1 }]);
console.log(cart.total(Size.Large));
//# sourceMappingURL=shop.js.map