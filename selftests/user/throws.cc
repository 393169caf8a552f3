// SPDX-License-Identifier: GPL-2.0-only
/* C++ whose exceptions pass through the traced functions. Half of the calls throw. */
#include <cstdio>
#include <stdexcept>
#include <string>

#include "keep.h"

namespace shop
{
struct till {
	long total = 0;

	KEEP long add(int amount)
	{
		if (amount % 2)
			throw std::runtime_error("odd");
		return total += amount;
	}

	KEEP long add(std::string text, int amount)
	{
		try {
			return add(amount) + text.size();
		} catch (const std::exception &) {
			return -1;
		}
	}
};

template <typename type> KEEP type halve(type n)
{
	return n / 2;
}

/* It ends in a jump through the pointer. */
KEEP long relay(long (*function)(long), long n)
{
	return function(n);
}

KEEP long refuse_odd(long n)
{
	if (n % 2)
		throw std::runtime_error("odd");
	return n + 100;
}

KEEP long count_down(long n)
{
	return n ? relay(count_down, n - 1) + 1 : 0;
}
}

int main()
{
	shop::till till;
	long caught = 0, sum = 0;

	for (int i = 0; i < 10; i++) {
		try {
			sum += till.add(i);
		} catch (const std::exception &) {
			caught++;
		}
		sum += till.add("text", i) + shop::halve(i) + shop::halve<long>(i);
	}
	for (int i = 0; i < 10; i++) {
		try {
			sum += shop::relay(shop::refuse_odd, i);
		} catch (const std::exception &) {
			caught++;
		}
	}
	sum += shop::relay(shop::count_down, 5);
	std::printf("%ld %ld\n", caught, sum);
	return 3;
}
