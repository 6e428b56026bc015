"""The pages of `ghostpaw ui` that span the products: Home and the search."""
