# The help-centre passages of an imaginary outdoor shop. Cases name the ones that were retrieved.
returns: Unused items can be returned within 30 days of delivery for a full refund. Start a return under Orders > Return item.
return-postage: Return postage is free for faulty or wrong items. Otherwise €4.95 is taken from the refund.
final-sale: Items marked Final Sale, and gas cartridges, cannot be returned or exchanged unless they are faulty.
refunds: Refunds go to the original payment method within 5 working days of the return reaching our warehouse. They cannot go to another card or account.
exchanges: Size exchanges are free within 30 days of delivery, under Orders > Exchange. The new size ships when the carrier scans the return.
delivery: Standard delivery takes 3 to 5 working days and costs €4.95, or nothing on orders over €75. Express costs €12.95 and arrives the next working day if ordered by 14:00.
lost: A parcel counts as lost after 7 working days without a tracking update. Support then offers a replacement or a refund.
missing: If tracking says delivered but the parcel is missing, check with neighbours and wait 48 hours, then file a claim under Help > Missing parcel.
address: The delivery address can be changed under Orders > Edit until the order is packed. After that, only the carrier can redirect it, through the tracking link.
countries: We deliver to the EU, Norway, Switzerland and the UK only. Outside the EU, the customer pays any import duties.
cancelling: An order can be cancelled under Orders > Cancel until it is packed. Custom-printed items cannot be cancelled once printing has started.
warranty: The warranty covers manufacturing faults for 2 years, but not wear or accidents. Claim under Help > Warranty with a photo and the order number.
repairs: Our workshop repairs zips for €25 and tent poles for €15, in about 3 weeks. Book under Help > Repairs.
damaged: Report an item that arrives damaged or wrong within 14 days, with a photo, under Help > Problem with my order. We replace it free of charge.
stoves: A stove that leaks or smells of gas must not be used; support replaces it at once. Never use a stove inside a tent.
ropes: Ropes, harnesses and helmets cannot be repaired, or returned once used. Retire them after a major fall or impact, or if they show damage.
care: Wash waterproofs at 30 °C with a technical cleaner and no fabric softener. Wash down at 30 °C and tumble dry it on low heat.
price-drops: If our own price drops within 14 days of an order, support gives the difference as store credit. We do not match other shops' prices.
codes: One discount code can be used per order. Codes cannot be added after checkout, and do not apply to gift cards or Final Sale items.
gift-cards: Gift cards are valid for 3 years and cannot be exchanged for cash. A lost code is sent again only to the buyer's email address.
payments: We accept cards, PayPal and bank transfer. A duplicate pending charge disappears within 3 working days. Support never asks for a card number or a password.
invoices: Invoices are under Orders > Documents. A company name or VAT number can be added within 30 days, under Help > Invoices.
passwords: Reset a password with "Forgot password" on the sign-in page; the link works for 1 hour. Five failed attempts lock an account for 30 minutes.
privacy: Order details are shared only with the account holder. An account can be deleted under Settings > Privacy; that takes up to 30 days, and invoices are kept for 10 years by law.
club: The Club costs €29 a year and renews automatically. Cancel under Settings > Club. A renewal is refunded within 14 days if no Club benefit was used since.
