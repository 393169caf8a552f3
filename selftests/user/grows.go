// SPDX-License-Identifier: GPL-2.0-only

// Goroutines whose stacks grow, and so move, inside the traced function.
package main

import "sync"

//go:noinline
func descend(depth int) int {
	var room [64]int

	if depth == 0 {
		return 0
	}
	room[depth%64] = descend(depth - 1)
	return room[depth%64] + 1
}

func main() {
	var group sync.WaitGroup
	var depths [4]int

	for i := range depths {
		group.Add(1)
		go func(i int) {
			depths[i] = descend(99)
			group.Done()
		}(i)
	}
	group.Wait()
	println(depths[0] + depths[1] + depths[2] + depths[3])
}
