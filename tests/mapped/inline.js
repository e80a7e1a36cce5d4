"use strict";
Object.defineProperty(exports, "__esModule", { value: true });
exports.cost = cost;
var Size;
(function (Size) {
    Size[Size["Small"] = 0] = "Small";
    Size[Size["Large"] = 1] = "Large";
})(Size || (Size = {}));
var Cart = /** @class */ (function () {
    function Cart(items) {
        this.items = items;
    }
    // The sum of all prices.
    Cart.prototype.total = function (size) {
        var sum = 0;
        for (var _i = 0, _a = this.items; _i < _a.length; _i++) {
            var item = _a[_i];
            sum += cost(item);
        }
        return sum + size;
    };
    return Cart;
}());
function cost(_a) {
    var price = _a.price, count = _a.count;
    return price * count;
}
var cart = new Cart([{ price: 3, count: 2 }, { price: 5, count: 1 }]);
console.log(cart.total(Size.Large));
//# sourceMappingURL=data:application/json;base64,eyJ2ZXJzaW9uIjozLCJmaWxlIjoic2hvcC5qcyIsInNvdXJjZVJvb3QiOiIiLCJzb3VyY2VzIjpbIi4uLy4uLy4uL3dvcmsvbWFpbi90ZXN0cy9tYXBwZWQvc2hvcC50cyJdLCJuYW1lcyI6W10sIm1hcHBpbmdzIjoiOztBQW9CQSxvQkFFQztBQWpCRCxJQUFLLElBQXFCO0FBQTFCLFdBQUssSUFBSTtJQUFHLGlDQUFLLENBQUE7SUFBRSxpQ0FBSyxDQUFBO0FBQUMsQ0FBQyxFQUFyQixJQUFJLEtBQUosSUFBSSxRQUFpQjtBQUUxQjtJQUNFLGNBQW9CLEtBQWE7UUFBYixVQUFLLEdBQUwsS0FBSyxDQUFRO0lBQUcsQ0FBQztJQUVyQyx5QkFBeUI7SUFDekIsb0JBQUssR0FBTCxVQUFNLElBQVU7UUFDZCxJQUFJLEdBQUcsR0FBVyxDQUFDLENBQUM7UUFDcEIsS0FBbUIsVUFBVSxFQUFWLEtBQUEsSUFBSSxDQUFDLEtBQUssRUFBVixjQUFVLEVBQVYsSUFBVSxFQUFFLENBQUM7WUFBM0IsSUFBTSxJQUFJLFNBQUE7WUFDYixHQUFHLElBQUksSUFBSSxDQUFDLElBQUksQ0FBQyxDQUFDO1FBQ3BCLENBQUM7UUFDRCxPQUFPLEdBQUcsR0FBRyxJQUFJLENBQUM7SUFDcEIsQ0FBQztJQUNILFdBQUM7QUFBRCxDQUFDLEFBWEQsSUFXQztBQUVELFNBQWdCLElBQUksQ0FBQyxFQUFzQjtRQUFwQixLQUFLLFdBQUEsRUFBRSxLQUFLLFdBQUE7SUFDakMsT0FBTyxLQUFLLEdBQUcsS0FBSyxDQUFDO0FBQ3ZCLENBQUM7QUFFRCxJQUFNLElBQUksR0FBRyxJQUFJLElBQUksQ0FBQyxDQUFDLEVBQUUsS0FBSyxFQUFFLENBQUMsRUFBRSxLQUFLLEVBQUUsQ0FBQyxFQUFFLEVBQUUsRUFBRSxLQUFLLEVBQUUsQ0FBQyxFQUFFLEtBQUssRUFBRSxDQUFDLEVBQUUsQ0FBQyxDQUFDLENBQUM7QUFDeEUsT0FBTyxDQUFDLEdBQUcsQ0FBQyxJQUFJLENBQUMsS0FBSyxDQUFDLElBQUksQ0FBQyxLQUFLLENBQUMsQ0FBQyxDQUFDIiwic291cmNlc0NvbnRlbnQiOlsiaW50ZXJmYWNlIEl0ZW0ge1xuICBwcmljZTogbnVtYmVyO1xuICBjb3VudDogbnVtYmVyO1xufVxuXG5lbnVtIFNpemUgeyBTbWFsbCwgTGFyZ2UgfVxuXG5jbGFzcyBDYXJ0IHtcbiAgY29uc3RydWN0b3IocHJpdmF0ZSBpdGVtczogSXRlbVtdKSB7fVxuXG4gIC8vIFRoZSBzdW0gb2YgYWxsIHByaWNlcy5cbiAgdG90YWwoc2l6ZTogU2l6ZSk6IG51bWJlciB7XG4gICAgbGV0IHN1bTogbnVtYmVyID0gMDtcbiAgICBmb3IgKGNvbnN0IGl0ZW0gb2YgdGhpcy5pdGVtcykge1xuICAgICAgc3VtICs9IGNvc3QoaXRlbSk7XG4gICAgfVxuICAgIHJldHVybiBzdW0gKyBzaXplO1xuICB9XG59XG5cbmV4cG9ydCBmdW5jdGlvbiBjb3N0KHsgcHJpY2UsIGNvdW50IH06IEl0ZW0pOiBudW1iZXIge1xuICByZXR1cm4gcHJpY2UgKiBjb3VudDtcbn1cblxuY29uc3QgY2FydCA9IG5ldyBDYXJ0KFt7IHByaWNlOiAzLCBjb3VudDogMiB9LCB7IHByaWNlOiA1LCBjb3VudDogMSB9XSk7XG5jb25zb2xlLmxvZyhjYXJ0LnRvdGFsKFNpemUuTGFyZ2UpKTtcbiJdfQ==