// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>

void test(struct vm_area_struct *vma)
{
#ifdef NEW
	vm_flags_mod(vma, VM_DONTEXPAND, VM_MAYWRITE);
#else
	vma->vm_flags &= ~VM_MAYWRITE;
#endif
}
