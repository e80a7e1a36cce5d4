interface Item {
  price: number;
  count: number;
}

enum Size { Small, Large }

class Cart {
  constructor(private items: Item[]) {}

  // The sum of all prices.
  total(size: Size): number {
    let sum: number = 0;
    for (const item of this.items) {
      sum += cost(item);
    }
    return sum + size;
  }
}

export function cost({ price, count }: Item): number {
  return price * count;
}

const cart = new Cart([{ price: 3, count: 2 }, { price: 5, count: 1 }]);
console.log(cart.total(Size.Large));
